import "./prepare.js";

// Nothing else runs here.

console.debug("started");
