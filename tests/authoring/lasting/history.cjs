// `node history.cjs A B C` prints the functions that changed from release A to B, and again in C.
const fs = require("node:fs");
const path = require("node:path");
const { cachedIndex, parsedAlone, statementsIn, walk } = require("./functions.cjs");

const roots = process.argv.slice(2);
const files = new Map();
const read = (file) => files.get(file) ?? files.set(file, fs.readFileSync(file, "utf8")).get(file);

// A name that several functions have does not say which is which.
function functionsOf(root) {
  const found = new Map();
  for (const { name, file, start, end, minified } of cachedIndex(root)) {
    const text = read(path.join(root, file)).slice(start, end);
    found.set(name, found.has(name) || minified ? null : { file, text });
  }
  return found;
}

const isKey = (node, parent) =>
  !parent.computed && (parent.property === node || parent.label === node || (parent.key === node && !parent.shorthand));
const namesIn = (root) =>
  walk(root).flatMap(([node, parent]) => (node.type === "Identifier" && !(parent && isKey(node, parent)) ? [node.name] : []));
const declaredBy = (node) =>
  [node.id, node.local, node.param, ...(node.params ?? [])].filter(Boolean).flatMap(namesIn);

function outerNames(text) {
  const node = parsedAlone(text);
  const own = new Set(walk(node).flatMap(([each]) => declaredBy(each)));
  return namesIn(node).filter((name) => !own.has(name));
}

const scopes = new Map();
function topNames(file) {
  const parts = (top) => [top, ...(top.declarations ?? []), ...(top.specifiers ?? [])];
  const names = (node) => [node.id, node.local].filter(Boolean).flatMap(namesIn);
  if (!scopes.has(file)) scopes.set(file, new Set(statementsIn(read(file)).flatMap(parts).flatMap(names)));
  return scopes.get(file);
}

// The old function must be an edit that works in B. A bundler's number means nothing in another build.
function resolves(old, base) {
  const known = new Set(outerNames(base.text));
  const isThere = (name) => name in globalThis || topNames(path.join(roots[1], base.file)).has(name);
  return outerNames(old.text).every((name) => known.has(name) || (!/\d$/.test(name) && isThere(name)));
}

const NOISE = new Set(["start", "end", "raw"]);
const plain = (key, value) => (NOISE.has(key) ? undefined : key === "name" ? value.replace(/\$?\d+$/, "") : typeof value === "bigint" ? `${value}` : value);
const differ = (...pair) => pair[0].text !== pair[1].text && new Set(pair.map(({ text }) => JSON.stringify(parsedAlone(text), plain))).size > 1;
const ownName = ({ text }) => parsedAlone(text).id.name;

const [olds, bases, laters] = roots.map(functionsOf);
const cases = [];
for (const [name, base] of bases) {
  const [mine, theirs] = [olds.get(name), laters.get(name)];
  if (!base || !mine || !theirs || !differ(mine, base) || !differ(base, theirs)) continue;
  if (ownName(mine) === ownName(base) && resolves(mine, base)) cases.push({ name, base, mine, theirs });
}
console.log(JSON.stringify(cases));
