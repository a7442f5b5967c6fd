import "./prepare.js";

// Nothing else runs here.

