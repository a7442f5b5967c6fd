export function release(workers) {
  workers.flush();
  workers.trim();
  return workers.busy;
}
