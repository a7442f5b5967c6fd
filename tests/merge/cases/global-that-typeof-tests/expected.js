export function report(problem) {
  if (typeof __DEV__ !== "undefined" && !__DEV__) return;
  console.warn(problem.message, problem.code);
}
