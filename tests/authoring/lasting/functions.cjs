// A release's top-level functions as acorn reads them, and which are the same function.
const fs = require("node:fs");
const path = require("node:path");
// acorn looks for redeclared names in a list, which takes minutes on a 50 MB bundle.
const acorn = class extends require(process.env.ACORN).Parser {
  declareName() {}
  checkLocalExport() {}
};

const isFunction = (node) => /Function/.test(node.type);

function* children(node) {
  for (const value of Object.values(node))
    for (const child of [value].flat()) if (typeof child?.type === "string") yield child;
}

// Each node and its parent, in source order.
function walk(root, enter = () => true) {
  const found = [];
  for (const stack = [[root, null]]; stack.length; ) {
    const [node, parent] = stack.pop();
    found.push([node, parent]);
    if (node === root || enter(node))
      for (const child of [...children(node)].reverse()) stack.push([child, node]);
  }
  return found;
}

// What a minifier leaves alone: strings, property names, regexes and larger numbers.
function wordOf(node, parent) {
  if (node.type === "TemplateElement") return node.value.cooked;
  if (node.type === "Literal") {
    const isTypeName = parent?.left?.operator === "typeof";
    const isTelling = (typeof node.value === "string" && !isTypeName) || node.value > 9;
    return node.regex?.pattern ?? (isTelling ? String(node.value) : "");
  }
  const isKey = parent && !parent.computed && (parent.property === node || parent.key === node);
  return isKey && node.type === "Identifier" ? node.name : "";
}

const wordsOf = (root) => [...new Set(walk(root).map((pair) => wordOf(...pair)))].filter(Boolean);

function likeness(one, other) {
  const theirs = new Set(other);
  const shared = one.filter((word) => theirs.has(word)).length;
  return one.length + other.length ? (2 * shared) / (one.length + other.length) : 1;
}

function statementsIn(code) {
  const options = { ecmaVersion: "latest", allowHashBang: true, allowReturnOutsideFunction: true };
  let program;
  try {
    program = acorn.parse(code, { ...options, sourceType: "module" });
  } catch {
    program = acorn.parse(code, options);
  }
  return program.body.map((top) => top.declaration ?? top);
}

const isDeclared = (top) => top.type === "FunctionDeclaration" && top.id;
const functionsIn = (code) => statementsIn(code).filter(isDeclared);

const parsedAlone = (code) => functionsIn(`export ${code}`)[0];

function indexOf(root) {
  const scripts = fs
    .readdirSync(root, { recursive: true })
    .filter((file) => /\.[cm]?js$/.test(file) && !file.includes("node_modules"))
    .filter((file) => fs.statSync(path.join(root, file)).isFile());
  return scripts.sort().flatMap((file) => {
    const code = fs.readFileSync(path.join(root, file), "utf8");
    const marks = [...code.matchAll(/^\/\/(?:#region)? (\S+\/\S+\.[cm]?[jt]sx?)$/gm)];
    let found = [];
    try {
      found = functionsIn(code);
    } catch {} // a template for another language
    return found.map((node, number) => ({
      file,
      number,
      start: node.start,
      end: node.end,
      name: node.id.name.replace(/\$?\d+$/, ""),
      source: marks.findLast((mark) => mark.index < node.start)?.[1],
      minified: code[node.body.start - 1] === ")",
      words: wordsOf(node),
    }));
  });
}

function cachedIndex(root) {
  const file = `${root}.functions.json`;
  if (!fs.existsSync(file)) fs.writeFileSync(file, JSON.stringify(indexOf(root)));
  return JSON.parse(fs.readFileSync(file, "utf8"));
}

module.exports = { cachedIndex, isDeclared, isFunction, likeness, parsedAlone, statementsIn, walk, wordOf, wordsOf };
