import "./setup.js";

// Nothing else runs here.

console.debug("started");
