export function release(workers) {
  workers.flush();
  workers.busy -= 1;
  workers.trim();
  return workers.busy;
}
