export function release(pool) {
  pool.flush();
  if (pool.isLarge) pool.trim();
  return pool.busy;
}
