export function release(pool) {
  pool.flush();
  pool.trim();
  pool.report();
  return pool.busy;
}
