export { Cache } from "./cache.js";
export { LayeredCache } from "./layered.js";
export { CacheError, Reason } from "./errors.js";
export { parseDuration, sizeOf } from "./units.js";
