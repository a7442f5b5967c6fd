export function release(pool) {
  pool.trim(pool.limit);
  pool.flush();
  return pool.busy;
}
