export async function save(store, entry) {
  const key = entry.id;
  await store.put(key, entry, { durable: true });
  store.emit("saved", key);
}
