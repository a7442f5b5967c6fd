// `node draw.cjs OLD NEW KIND SEED COUNT` prints random edits of OLD, and where each belongs in NEW.
const fs = require("node:fs");
const path = require("node:path");
const { cachedIndex, isFunction, likeness, parsedAlone, walk } = require("./functions.cjs");

const [oldRoot, newRoot, kind, seed, count] = process.argv.slice(2);
const [olds, news] = [oldRoot, newRoot].map(cachedIndex);
const [ALIKE, UNLIKE, MARGIN, LEAST_WORDS] = [0.6, 0.4, 0.1, 3];

let state = Number(seed);
function random(below) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * below);
}
const pick = (items) => items[random(items.length)];

const ranked = (one, others) =>
  others.map((other) => [likeness(one.words, other.words), other]).sort((a, b) => b[0] - a[0]);

// Its copies in that release: [] if it is gone, and null if this method cannot tell.
function byName(one, release) {
  const namesakes = release.filter((other) => other.name === one.name);
  const readable = namesakes.filter((other) => !other.minified);
  const sources = new Set(readable.map((other) => other.source));
  const ours = readable.filter((other) => sources.size === 1 || other.source === one.source);
  if (!ours.length || ranked(one, ours)[0][0] < UNLIKE)
    return ranked(one, namesakes)[0]?.[0] >= UNLIKE || ours.length ? null : [];
  if (new Set(ours.map((other) => other.file)).size < ours.length) return null;
  const rivals = readable.filter((other) => !ours.includes(other));
  const twins = ranked(ours[0], namesakes.filter((other) => other.minified));
  const isUnsure = ([score, twin]) =>
    score >= UNLIKE && (score < 0.8 || ranked(twin, rivals)[0]?.[0] > score - MARGIN);
  if (twins.some(isUnsure)) return null;
  return [...ours, ...twins.filter(([score]) => score >= UNLIKE).map(([, twin]) => twin)];
}

function byWords(one) {
  const [[best, found], [second]] = ranked(one, news);
  if (best < UNLIKE) return [];
  const [[, back], [rival]] = ranked(found, olds);
  const isSure = best >= ALIKE && back === one && Math.max(second, rival) < best - MARGIN;
  return isSure ? [found] : null;
}

function edited(code, id, shape) {
  const node = parsedAlone(code);
  const at = (offset) => offset - "export ".length;
  if (shape === "wrap") {
    const own = walk(node, (inner) => !isFunction(inner)).map(([inner]) => inner);
    const value = pick(own.filter((n) => n.type === "ReturnStatement" && n.argument))?.argument;
    if (!value) return null;
    const [start, end] = [at(value.start), at(value.end)];
    const text = code.slice(start, end);
    const argument = value.type === "SequenceExpression" ? `(${text})` : text;
    return `${code.slice(0, start)} globalThis.probe(${id}, ${argument})${code.slice(end)}`;
  }
  const statements = node.body.body;
  const index = random(statements.length - 1);
  const declarators = statements.slice(0, index + 1).flatMap((each) => each.declarations ?? []);
  const local = pick(declarators.filter((each) => each.id.name && each.init));
  const parameter = pick(node.params.filter((each) => each.name));
  if (!local || !parameter || /^(Return|Throw)/.test(statements[index].type)) return null;
  const end = at(statements[index].end);
  const lead = code[end - 1] === ";" || !/^(Var|Expr)/.test(statements[index].type) && code[end - 1] === "}" ? "" : ";";
  const added = `${lead}globalThis.probe(${id}, ${parameter.name}, ${local.id.name});`;
  return code.slice(0, end) + added + code.slice(end);
}

const pool = olds.filter((one) => one.minified === (kind === "mangled"));
const wanted = { kept: Number(count), dropped: Math.ceil(count / 4) };
const cases = [];
const taken = new Set();
for (let tries = 0; tries < 400 * count && wanted.kept + wanted.dropped; tries++) {
  const one = pick(pool);
  const key = kind === "mangled" ? one : one.name;
  if (one.words.length < LEAST_WORDS || taken.has(key)) continue;
  const copies = kind === "mangled" ? byWords(one) : byName(one, news);
  const fate = copies?.length ? "kept" : "dropped";
  if (!copies || !wanted[fate]) continue;
  if (kind === "twins" && !byName(one, olds)?.some((copy) => copy.minified)) continue;
  const before = fs.readFileSync(path.join(oldRoot, one.file), "utf8").slice(one.start, one.end);
  const [id, shape] = [7000 + cases.length, wanted[fate] % 2 ? "wrap" : "add"];
  const after = edited(before, id, shape);
  if (!after) continue;
  taken.add(key);
  wanted[fate]--;
  cases.push({ id, shape, file: one.file, start: one.start, words: one.words, before, after, copies });
}
console.log(JSON.stringify(cases));
