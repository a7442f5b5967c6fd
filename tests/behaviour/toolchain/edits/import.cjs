// Adds, redirects or takes out an import.
const path = require("node:path");
const ts = require("typescript");
const { callOf, freshName, logging } = require("../phrases.cjs");
const { isStepInFunction, isValue } = require("../sites.cjs");

const NODE_FUNCTIONS = [
  ["node:path", "dirname"],
  ["node:util", "inspect"],
  ["node:querystring", "escape"],
];

const stemOf = (file) => path.basename(file.fileName, ".ts");

// Imports `name` into the file of `node`, in one of the usual ways. Returns how to refer to it.
function bringIn(draft, node, specifier, name) {
  const file = node.getSourceFile();
  const addLine = (clause) =>
    draft.linesBefore(file.statements[0], [`import ${clause} from "${specifier}";`]);
  if (draft.below(4) === 0) {
    const namespace = freshName(draft, node, ["helpers", "shared", "util"]);
    addLine(`* as ${namespace}`);
    return `${namespace}.${name}`;
  }
  const isFree = name !== "default" && !file.identifiers.has(name);
  const local = isFree ? name : freshName(draft, node, ["convert", "prepare", "fallback"]);
  const item = isFree ? name : `${name} as ${local}`;
  const earlier = file.statements.find(
    (each) => ts.isImportDeclaration(each) && each.moduleSpecifier.text === specifier,
  );
  const list = earlier?.importClause?.namedBindings?.elements;
  if (list && !earlier.importClause.isTypeOnly) draft.addToList(earlier, list, item);
  else addLine(name === "default" ? local : `{ ${item} }`);
  return local;
}

// An export of another module, as a value whose `text` is valid at `node`.
function foreignValue(draft, node, fits) {
  const { project } = draft;
  const others = project.files.filter(
    (file) => file !== node.getSourceFile() && file !== project.entry,
  );
  const choices = others.flatMap((file) =>
    project
      .exportsOf(file)
      .filter(fits)
      .map((value) => [file, value]),
  );
  const [file, value] = draft.pick(choices);
  return { ...value, text: bringIn(draft, node, `./${stemOf(file)}.js`, value.text) };
}

exports.callFunction = (draft) => {
  const step = draft.site(isStepInFunction);
  const callee = foreignValue(draft, step, (value) => value.sort === "function");
  draft.linesBefore(step, [logging(draft, callOf(draft, step, callee))]);
};

exports.wrapValue = (draft) => {
  const { project } = draft;
  const site = draft.site(
    (node) => isValue(node) && ["string", "number"].includes(project.sortAt(node)),
  );
  const keepsSort = (signature) =>
    signature.minArgumentCount === 1 &&
    project.sortOf(signature.getReturnType()) === project.sortAt(site);
  const callee = foreignValue(draft, site, (value) =>
    value.type.getCallSignatures().some(keepsSort),
  );
  draft.replace(site, `${callee.text}(${site.getText()})`);
};

exports.readConstant = (draft) => {
  const step = draft.site(isStepInFunction);
  draft.linesBefore(step, [
    logging(draft, foreignValue(draft, step, (value) => value.sort !== "function").text),
  ]);
};

exports.fromNode = (draft) => {
  const site = draft.site((node) => isValue(node) && draft.project.sortAt(node) === "string");
  draft.replace(site, `${bringIn(draft, site, ...draft.pick(NODE_FUNCTIONS))}(${site.getText()})`);
};

// The name stays, and stands for another export of the same module.
exports.redirect = (draft) => {
  const { project } = draft;
  const item = draft.site(
    (node) => ts.isImportSpecifier(node) && !ts.isTypeOnlyImportDeclaration(node),
  );
  const specifier = ts.findAncestor(item, ts.isImportDeclaration).moduleSpecifier.text;
  const home = draft.pick(project.files.filter((file) => specifier === `./${stemOf(file)}.js`));
  const others = project
    .exportsOf(home)
    .filter((value) => value.text !== item.name.text && value.sort === project.sortAt(item.name));
  draft.replace(item, `${draft.pick(others).text} as ${item.name.text}`);
};

exports.dropForEffects = (draft) => {
  draft.remove(draft.site((node) => ts.isImportDeclaration(node) && !node.importClause));
};
