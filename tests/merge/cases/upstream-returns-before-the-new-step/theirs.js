export function release(pool) {
  pool.flush();
  if (pool.isEmpty) return 0;
  pool.trim();
  return pool.busy;
}
