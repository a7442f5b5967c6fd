export function admit(queue, job) {
  let waiting = queue.length;
  queue.check(job);
  waiting++;
  queue.push(job);
  return waiting;
}
