export function release(pool) {
  try {
    pool.flush();
    pool.busy -= 1;
    pool.trim();
  } catch {}
  return pool.busy;
}
