import './lib/greet.js';
const limit = 3e3;
console.log(name(), limit);
function name() { return 'wörld'; }
