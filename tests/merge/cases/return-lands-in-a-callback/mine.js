export async function save(store, entry) {
  const key = entry.id;
  await store.put(key, entry);
  if (entry.quiet) return;
  store.emit("saved", key);
}
