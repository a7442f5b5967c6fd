export function release(pool) {
  try {
    pool.flush();
    pool.trim();
  } catch {}
  return pool.busy;
}
