// Changes what the package exports.
const path = require("node:path");
const ts = require("typescript");
const { adjusted, freshName, literal } = require("../phrases.cjs");

const isInEntry = (draft, node) => node.getSourceFile() === draft.project.entry;

const isExported = (node) => ts.hasSyntacticModifier(node, ts.ModifierFlags.Export);

const nameOf = (statement) => (statement.declarationList?.declarations[0] ?? statement).name?.text;

function isDefinition(node) {
  return (
    ts.isSourceFile(node.parent) &&
    (ts.isFunctionDeclaration(node) || ts.isVariableStatement(node)) &&
    nameOf(node)
  );
}

function passOn(draft, node, name) {
  if (isInEntry(draft, node)) return;
  const stem = path.basename(node.getSourceFile().fileName, ".ts");
  draft.linesAfter(draft.project.entry.statements.at(-1), [
    `export { ${name} } from "./${stem}.js";`,
  ]);
}

exports.publish = (draft) => {
  const definition = draft.site(isDefinition);
  if (!isExported(definition)) draft.replace(definition, `export ${definition.getText()}`);
  passOn(draft, definition, nameOf(definition));
};

exports.addFunction = (draft) => {
  const neighbour = draft.site(isDefinition);
  const name = freshName(draft, neighbour, ["describe", "normalize", "preview", "sanitize"]);
  const body = `  return ${adjusted(draft, "String(input)", "string")};`;
  draft.linesAfter(neighbour, ["", `export function ${name}(input: unknown): string {`, body, "}"]);
  passOn(draft, neighbour, name);
};

exports.addConstant = (draft) => {
  const neighbour = draft.site(isDefinition);
  const name = freshName(draft, neighbour, ["API_LEVEL", "DEFAULT_NAME"]);
  draft.linesAfter(neighbour, [
    `export const ${name} = ${literal(draft, draft.pick(["number", "string"]))};`,
  ]);
  passOn(draft, neighbour, name);
};

exports.addAlias = (draft) => {
  const item = draft.site((node) => ts.isExportSpecifier(node) && isInEntry(draft, node));
  draft.append(item, `, ${(item.propertyName ?? item.name).text} as ${item.name.text}Legacy`);
};

exports.rename = (draft) => {
  const item = draft.site((node) => ts.isExportSpecifier(node) && isInEntry(draft, node));
  draft.replace(item, `${(item.propertyName ?? item.name).text} as ${item.name.text}Next`);
};

exports.withdraw = (draft) => {
  draft.remove(draft.site((node) => ts.isExportSpecifier(node) && isInEntry(draft, node)));
};
