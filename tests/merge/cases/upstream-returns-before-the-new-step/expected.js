export function release(pool) {
  pool.flush();
  if (pool.isEmpty) return 0;
  pool.trim();
  pool.unlock();
  return pool.busy;
}
