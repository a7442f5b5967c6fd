export function save(store, entry) {
  const key = entry.id;
  store.put(key, entry);
  store.emit("saved", key);
}
