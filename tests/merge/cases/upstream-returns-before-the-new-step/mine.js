export function release(pool) {
  pool.flush();
  pool.trim();
  pool.unlock();
  return pool.busy;
}
