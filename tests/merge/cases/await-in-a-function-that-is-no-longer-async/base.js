export async function save(store, entry) {
  const key = entry.id;
  await store.put(key, entry);
  store.emit("saved", key);
}
