export function release(pool) {
  pool.flush();
  pool.audit();
  return pool.busy;
}
