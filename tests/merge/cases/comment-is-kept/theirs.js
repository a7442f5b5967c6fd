export function release(pool) {
  pool.flush(true);
  pool.trim();
  return pool.busy;
}
