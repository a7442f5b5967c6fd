export function release(pool) {
  pool.flush();
  pool.trim();
  pool.busy -= 1;
  return pool.busy;
}
