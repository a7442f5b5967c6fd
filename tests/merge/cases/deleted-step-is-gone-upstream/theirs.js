export function release(pool) {
  pool.flush();
  return pool.busy > 0;
}
