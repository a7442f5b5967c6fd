export function greet(text) {
  return text.trim();
}
export async function saveEntry(store, entry) {
  const key = entry.id;
  await store.put(key, entry);
  store.emit("stored", key);
}
