export function release(pool) {
  pool.flush();
  // The worker is idle from here on.
  pool.busy -= 1;
  pool.trim();
  return pool.busy;
}
