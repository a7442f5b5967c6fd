export async function save(store, entry) {
  const key = entry.id;
  await store.put(key, entry);
  console.debug(key.trim());
  store.emit("saved", key);
}
