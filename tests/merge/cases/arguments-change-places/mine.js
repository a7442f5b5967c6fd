export function copyAll(from, to) {
  return globalThis.transfer(from, to, 3, 9000);
}
