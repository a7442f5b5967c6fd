export async function save(store, entry) {
  const key = entry.id;
  await Promise.race([store.put(key, entry, { durable: true }), store.deadline()]);
  store.emit("saved", key);
}
