export async function save(store, entry) {
  const key = entry.id;
  await store.put(key, entry);
  await store.sync();
  store.emit("saved", key);
}
