export function release(pool) {
  pool.flush();
  if (pool.isOpen) pool.trim();
  pool.report();
  return pool.busy;
}
