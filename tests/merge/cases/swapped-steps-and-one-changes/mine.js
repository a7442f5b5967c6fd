export function release(pool) {
  pool.trim();
  pool.flush();
  return pool.busy;
}
