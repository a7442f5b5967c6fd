export function copyAll(from, to) {
  return globalThis.transfer(from, to, 500, 500);
}
