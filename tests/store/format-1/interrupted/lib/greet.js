function greet(who) { return `hello ${who}`; }
export { greet };
