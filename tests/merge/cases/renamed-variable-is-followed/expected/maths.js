function log(base, x) {
  return Math.log(x) / Math.log(base);
}
export function digits(n) {
  return Math.ceil(log(10, n));
}
