import "./setup.js";

// Nothing else runs here.

