import './lib/greet.js';
import { greet } from "./lib/greet.js";
const limit = 15e3;
console.log(greet(name()), limit);
function name() { return 'wörld'; }
