// Adds or changes a field of a class.
const ts = require("typescript");
const { PLAIN_SORTS, adjusted, freshName, literal, logging, operand } = require("../phrases.cjs");
const { isLiteral, isStepInFunction } = require("../sites.cjs");

const FIELD_NAMES = ["calls", "revision", "fallback", "strictness", "limit"];

const classAround = (node) => ts.findAncestor(node, ts.isClassDeclaration);

// Declares a public, private or static field, and returns how code in the class refers to it.
function declare(draft, node, value) {
  const owner = classAround(node);
  const name = draft.pick(["", "#"]) + freshName(draft, node, FIELD_NAMES);
  const isStatic = draft.below(3) === 0;
  const neighbour = draft.pick(owner.members.filter(ts.isPropertyDeclaration));
  draft.linesAfter(neighbour, [`${isStatic ? "static " : ""}${name} = ${value};`]);
  return `${isStatic ? owner.name.text : "this"}.${name}`;
}

exports.addCounter = (draft) => {
  const step = draft.site((node) => isStepInFunction(node) && classAround(node));
  const field = declare(draft, step, "0");
  draft.linesBefore(step, [`if (${field}++ % 4 === 0) ${logging(draft, field)}`]);
};

exports.addSetting = (draft) => {
  const site = draft.site((node) => isLiteral(node) && classAround(node));
  draft.replace(site, declare(draft, site, literal(draft, draft.project.sortAt(site))));
};

exports.changeValue = (draft) => {
  const { project } = draft;
  const field = draft.site(
    (node) =>
      ts.isPropertyDeclaration(node) &&
      node.initializer &&
      PLAIN_SORTS.includes(project.sortAt(node)),
  );
  const sort = project.sortAt(field);
  draft.replace(
    field.initializer,
    isLiteral(field.initializer)
      ? literal(draft, sort)
      : adjusted(draft, operand(field.initializer), sort),
  );
};

exports.dropValue = (draft) => {
  const field = draft.site(
    (node) => ts.isPropertyDeclaration(node) && node.initializer && !node.type,
  );
  const { checker } = draft.project;
  const type = checker.typeToString(checker.getTypeAtLocation(field));
  draft.splice(field.getSourceFile(), field.name.end, field.initializer.end, `: ${type}`);
};

exports.makePrivate = (draft) => {
  const { project } = draft;
  const field = draft.site((node) => ts.isPropertyDeclaration(node) && ts.isIdentifier(node.name));
  const namesakes = project.nodes.filter(
    (node) => ts.isIdentifier(node) && node.text === field.name.text,
  );
  for (const node of namesakes) {
    if (project.checker.getSymbolAtLocation(node)?.valueDeclaration === field)
      draft.replace(node, `#${node.text}`);
  }
};
