export function report(problem) {
  console.warn(problem.message, problem.code);
}
