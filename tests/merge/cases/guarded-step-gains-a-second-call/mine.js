export function release(pool) {
  pool.flush();
  if (pool.isOpen) pool.trim();
  return pool.busy;
}
