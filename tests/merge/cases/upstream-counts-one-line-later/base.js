export function admit(queue, job) {
  let waiting = queue.length;
  queue.check(job);
  queue.push(job);
  return waiting;
}
