export { createRouter } from "./router.js";
export { compilePattern, buildPath } from "./pattern.js";
export { parseQuery, formatQuery } from "./query.js";
export { default as negotiate } from "./negotiate.js";
export { MAX_SEGMENTS } from "./limits.js";
