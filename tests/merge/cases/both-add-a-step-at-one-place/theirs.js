export function release(pool) {
  pool.flush();
  pool.recount();
  pool.trim();
  return pool.busy;
}
