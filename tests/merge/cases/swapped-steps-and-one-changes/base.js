export function release(pool) {
  pool.flush();
  pool.trim();
  return pool.busy;
}
