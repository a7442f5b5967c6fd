export function settle(queue) {
  queue.drain();
  queue.mark("second pass");
}
