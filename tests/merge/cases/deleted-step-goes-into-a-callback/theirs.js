export function release(pool) {
  pool.flush(() => pool.trim(true));
  return pool.busy;
}
