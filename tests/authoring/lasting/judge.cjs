// `node judge.cjs PATCHED < cases` prints what is wrong with where each edit landed, by its id.
const fs = require("node:fs");
const path = require("node:path");
const { isDeclared, isFunction, likeness, parsedAlone, statementsIn, walk, wordOf, wordsOf } = require("./functions.cjs");

const root = process.argv[2];
const cases = JSON.parse(fs.readFileSync(0, "utf8"));
const RENAMED = 0.8; // so alike, a function that was taken for gone is still there

const isProbe = (node) => node.callee?.property?.name === "probe" && node.arguments[0]?.value >= 7000;
const own = (fn) => walk(fn, (node) => !isFunction(node)).map(([node]) => node);
const words = (node) => wordsOf(node).filter((word) => !/^(probe|7\d\d\d)$/.test(word));

// Words, and failing those the kinds of node, say which of several expressions this is.
const kinds = (node) => walk(node).map(([inner]) => inner.operator ?? inner.type);
const alike = (one, other) =>
  likeness(words(one), words(other)) + likeness([...new Set(kinds(one))], [...new Set(kinds(other))]) / 100;
const isBest = (was, now, rivals) => rivals.every((rival) => alike(was, rival) <= alike(was, now) + 0.1);

// Whether the name means another variable inside this node.
function hides(node, name) {
  const statements = node.type === "BlockStatement" ? node.body : [node.init, node.left];
  const locals = statements.flatMap((each) => (each?.kind === "var" ? [] : (each?.declarations ?? [])));
  return [...(node.params ?? []), ...locals.map((each) => each.id)].some((id) => id.name === name);
}

// The words next to a variable's uses.
function usesOf(fn, name) {
  const visible = walk(fn, (node) => !hides(node, name));
  const uses = visible.filter(([node, parent]) => node.name === name && !isProbe(parent));
  return [...new Set(uses.flatMap(([, parent]) => (isFunction(parent) ? [] : words(parent))))];
}

function addedFault(old, oldProbe, fn, probe) {
  const [wasParameter, wasLocal] = oldProbe.arguments.slice(1).map((each) => each.name);
  const [parameter, local] = probe.arguments.slice(1).map((each) => each.name);
  const [olds, news] = [old, fn].map((each) => each.params.map((p) => (p.left ?? p).name));
  const fit = (name) => likeness(usesOf(old, wasParameter), usesOf(fn, name));
  const isInPlace = olds.length === news.length && olds.indexOf(wasParameter) === news.indexOf(parameter);
  const isNamed = parameter === wasParameter && parameter.length > 3;
  const slack = isInPlace ? 0.5 : 0;
  if (!news.includes(parameter) || (!isNamed && news.some((name) => name && fit(name) > fit(parameter) + slack)))
    return "another parameter";
  const [was] = old.body.body.flatMap((s) => s.declarations ?? []).filter((d) => d.id.name === wasLocal);
  const locals = walk(fn, (node) => !isFunction(node))
    .filter(([node, block]) => node.declarations && (node.kind === "var" || block.end >= probe.end))
    .flatMap(([node]) => node.declarations.filter((each) => each.init));
  const now = locals.findLast((each) => each.id.name === local && each.end <= probe.start);
  const isSame = local === wasLocal && local.length > 3;
  // After `const b = a`, either name has the same value.
  const isAlias = was.init.name === wasParameter && local === parameter;
  if (!isAlias && (!now || !(isSame || isBest(was.init, now.init, locals.map((each) => each.init))))) return "another local";
  const [before, after] = sides(old, oldProbe);
  const [nowBefore, nowAfter] = sides(fn, probe);
  const crossed = before.filter((w) => nowAfter.includes(w)).length + after.filter((w) => nowBefore.includes(w)).length;
  return crossed > (before.length + after.length) / 4 ? "another place" : null;
}

// The words that stand only before the probe, and only after it. A hoisted function has no side.
function sides(fn, probe) {
  const isTimed = (node) => node === fn || node.type !== "FunctionDeclaration";
  const all = walk(fn, isTimed).filter((pair) => wordOf(...pair));
  const [before, after] = [(n) => n.end <= probe.start, (n) => n.start >= probe.end].map(
    (isThere) => new Set(all.filter(([node]) => isThere(node)).map((pair) => wordOf(...pair))),
  );
  return [[...before].filter((w) => !after.has(w)), [...after].filter((w) => !before.has(w))];
}

// A minifier folds several returns into one expression.
function results(value) {
  if (value.type === "ConditionalExpression") return [value, ...[value.consequent, value.alternate].flatMap(results)];
  if (value.type === "SequenceExpression") return [value, ...results(value.expressions.at(-1))];
  return value.type === "LogicalExpression" ? [value, ...results(value.right)] : [value];
}

function wrappedFault(old, oldProbe, fn, probe) {
  const returned = own(fn).flatMap((n) => (n.type === "ReturnStatement" && n.argument ? results(n.argument) : []));
  if (!returned.includes(probe)) return "no returned value";
  const rivals = returned.filter((value) => value.end <= probe.start || value.start >= probe.end);
  const last = (value) => value.expressions?.at(-1) ?? value; // `f((a, b))` does what `a, f(b)` does
  return isBest(last(oldProbe.arguments[1]), probe.arguments[1], rivals) ? null : "another returned value";
}

const landed = new Map(cases.map((each) => [each.id, []]));
const texts = [];
for (const file of fs.readdirSync(root, { recursive: true }).filter((name) => /\.[cm]?js$/.test(name))) {
  const code = fs.readFileSync(path.join(root, file), "utf8");
  texts.push(...[...code.matchAll(/globalThis\.probe\((7\d\d\d)/g)].map((found) => Number(found[1])));
  let declared = 0;
  for (const top of statementsIn(code)) {
    const number = isDeclared(top) ? declared++ : -1;
    if (!code.slice(top.start, top.end).includes("globalThis.probe(")) continue;
    for (const [probe] of walk(top).filter(([node]) => isProbe(node))) {
      const [inner] = walk(top).findLast(([n]) => isFunction(n) && n.start <= probe.start && probe.end <= n.end) ?? [];
      const fn = number < 0 ? inner : top;
      if (fn) landed.get(probe.arguments[0].value).push({ file, number, fn, inner, probe, text: code.slice(fn.start, fn.end) });
    }
  }
}

function faultOf({ id, shape, after, copies, words: oldWords }) {
  const old = parsedAlone(after);
  const [oldProbe] = walk(old).find(([node]) => isProbe(node));
  const places = landed.get(id);
  const isAt = (copy) => (place) => place.file === copy.file && place.number === copy.number;
  if (texts.filter((each) => each === id).length !== places.length) return "it is outside a function";
  for (const place of places) {
    // A release may move the function into a factory, or its body into a callback.
    const { inner } = place;
    const isMoved = inner !== place.fn && inner.id?.name === old.id.name && old.id.name.length > 4;
    // A twin with a mangled name is like the function as it was, or as this release has it.
    const isAlike = [oldWords, ...copies.map((copy) => copy.words)].some((each) => [place.fn, inner].some((fn) => likeness(each, words(fn)) >= RENAMED));
    const isCopy = isMoved || isAlike || copies.some((copy) => isAt(copy)(place));
    const fn = isMoved || (!inner.id && likeness(oldWords, words(inner)) >= RENAMED / 2) ? inner : place.fn;
    const fault = isCopy ? (shape === "add" ? addedFault : wrappedFault)(old, oldProbe, fn, place.probe) : "another function";
    if (fault) return `it took ${fault} in ${place.file}: ${place.text}`;
  }
  const missed = copies.find((copy) => places.filter(isAt(copy)).length !== 1);
  return missed ? `it is not once in the copy in ${missed.file}` : null;
}

console.log(JSON.stringify(Object.fromEntries(cases.map((each) => [each.id, faultOf(each)]))));
