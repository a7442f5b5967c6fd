export function settle(queue) {
  queue.drain();
  queue.mark("first pass");
  queue.drain();
  queue.mark("second pass");
}
