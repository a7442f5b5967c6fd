export async function save(store, entry) {
  const id = entry.id;
  const key = store.keyFor(id);
  await store.put(key, entry);
  console.debug(key.trim());
  store.emit("saved", key);
}
