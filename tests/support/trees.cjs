// `node trees.cjs` reads a JSON string of code on each line, and answers with acorn's tree of it.
// Layout, quotes and the braces around one statement do not count. Code that does not parse is null.
const acorn = require("internal/deps/acorn/acorn/dist/acorn");

const BODIES = ["consequent", "alternate", "body"];
const isScoped = (node) => /Declaration$/.test(node.type) && node.kind !== "var";

function plain(key, value) {
  if (key === "start" || key === "end" || key === "shorthand") return undefined;
  if (key === "raw") return undefined;
  // Only a tag can see how a template is spelled.
  if (key === "quasi") return { ...value, spelled: value.quasis.map((part) => part.value.raw) };
  if (typeof value === "bigint") return `${value}n`;
  if (Array.isArray(value)) return value.filter((item) => item?.type !== "EmptyStatement");
  if (key === "key" && !this.computed && value.type !== "PrivateIdentifier")
    return String(value.name ?? value.value);
  const isBody = BODIES.includes(key) && /Statement$/.test(this.type);
  while (isBody && value?.type === "BlockStatement") {
    const steps = plain("", value.body);
    if (steps.length !== 1 || isScoped(steps[0])) break;
    value = steps[0];
  }
  return value;
}

function treeOf(code) {
  const options = { ecmaVersion: "latest", allowReturnOutsideFunction: true, allowHashBang: true };
  for (const sourceType of ["module", "script"]) {
    try {
      return acorn.parse(code, { ...options, sourceType }).body;
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
    }
  }
  return null;
}

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => console.log(JSON.stringify(treeOf(JSON.parse(line)), plain)));
