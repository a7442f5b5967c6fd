export function settle(queue) {
  queue.drain(true);
  queue.mark("first pass");
  queue.drain();
  queue.mark("second pass");
}
