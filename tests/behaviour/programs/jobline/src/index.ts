import createQueue from "./queue.js";

export { backoffDelay, withRetry } from "./retry.js";
export { createBreaker } from "./breaker.js";
export { collectPages } from "./pages.js";
export { setLogLevel } from "./log.js";
export { createQueue };
