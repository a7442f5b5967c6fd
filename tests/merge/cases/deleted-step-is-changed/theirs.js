export function release(pool) {
  pool.flush();
  pool.trim(pool.limit);
  return pool.busy;
}
