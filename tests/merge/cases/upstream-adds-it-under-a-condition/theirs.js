export function release(pool) {
  pool.flush();
  pool.trim();
  if (pool.busy) pool.busy -= 1;
  return pool.busy;
}
