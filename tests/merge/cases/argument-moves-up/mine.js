export function copyAll(from, to) {
  return globalThis.transfer(from, to, 9000);
}
