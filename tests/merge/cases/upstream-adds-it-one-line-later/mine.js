export function release(pool) {
  pool.flush();
  pool.busy -= 1;
  pool.trim();
  return pool.busy;
}
