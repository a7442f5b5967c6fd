// Finds where one of two edits adds a use of a definition that the other one changes.
//
// Say ours changes `const LIMIT = 5` and theirs adds `log(LIMIT)`. git merges them, but a build
// that writes `log(5)` has lost the link, and no tool that sees only builds could restore it.
const ts = require("typescript");
const { descendants, parse } = require("./project.cjs");
const { functionAround, isLiteral } = require("./sites.cjs");

// What a build would have to inline, for the uses of this declaration to lose its name.
function sortOf(node) {
  if (ts.isImportSpecifier(node)) return "import";
  if (ts.isFunctionDeclaration(node)) return "function";
  if (ts.isEnumDeclaration(node)) return "constant";
  if (!ts.isVariableDeclaration(node) || !node.initializer) return null;
  if (ts.isFunctionLike(node.initializer)) return "function";
  const isConstant = ts.isVarConst(node) && (!functionAround(node) || isLiteral(node.initializer));
  return isConstant ? "constant" : null;
}

// The names that the code under `root` reads, once for each use.
function namesUsed(root) {
  const isUse = (node) =>
    ts.isIdentifier(node) &&
    (!ts.isDeclarationName(node) || ts.isShorthandPropertyAssignment(node.parent));
  return descendants(root)
    .filter(isUse)
    .map((node) => node.text);
}

// The definitions by their file and name, and the number of uses of each name in each file.
function survey(source) {
  const definitions = new Map();
  const uses = new Map();
  for (const [file, text] of Object.entries(source)) {
    const tree = parse(file, text);
    for (const node of descendants(tree)) {
      const sort = sortOf(node);
      if (!sort || !node.name || !ts.isIdentifier(node.name)) continue;
      definitions.set(`${file} ${node.name.text}`, {
        name: node.name.text,
        sort,
        text: node.getText(),
        reads: namesUsed(node),
      });
    }
    for (const name of namesUsed(tree))
      uses.set(`${file} ${name}`, (uses.get(`${file} ${name}`) ?? 0) + 1);
  }
  return { definitions, uses };
}

function newlyUsed(base, edited) {
  const grown = [...edited.uses].filter(([key, count]) => count > (base.uses.get(key) ?? 0));
  const names = new Set(grown.map(([key]) => key.split(" ")[1]));
  // Whatever is inlined brings along what was inlined into it. A Set's loop also visits additions.
  for (const name of names) {
    for (const definition of edited.definitions.values()) {
      if (definition.name === name) definition.reads.forEach((read) => names.add(read));
    }
  }
  return names;
}

function changedUnder(base, changer, user) {
  const used = newlyUsed(base, user);
  const changed = [...base.definitions].filter(
    ([key, { text }]) => changer.definitions.get(key)?.text !== text,
  );
  return changed.map(([, { name, sort }]) => ({ name, sort })).filter(({ name }) => used.has(name));
}

function tangles(sources) {
  const [base, ours, theirs] = [sources.base, sources.ours, sources.theirs].map(survey);
  return [...changedUnder(base, ours, theirs), ...changedUnder(base, theirs, ours)];
}

module.exports = { tangles };
