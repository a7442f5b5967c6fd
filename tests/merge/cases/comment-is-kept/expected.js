export function release(pool) {
  pool.flush(true);
  // The worker is idle from here on.
  pool.busy -= 1;
  pool.trim();
  return pool.busy;
}
