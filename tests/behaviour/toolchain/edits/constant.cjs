// Changes a literal, a named constant or a table.
const ts = require("typescript");
const { freshName, variable } = require("../phrases.cjs");
const { functionAround, isCode, isLiteral, topLevelAround } = require("../sites.cjs");

function changed(draft, node) {
  if (ts.isBooleanLiteral(node)) return node.getText() === "true" ? "false" : "true";
  if (ts.isNumericLiteral(node)) {
    const number = Number(node.text);
    return String(draft.pick([number + 1, number * 2 + 2, Math.floor(number / 2)]));
  }
  return JSON.stringify(
    draft.pick([`${node.text}s`, `no ${node.text}`, node.text.toUpperCase(), node.text.slice(1)]),
  );
}

exports.inFunction = (draft) => {
  const literal = draft.site((node) => isLiteral(node) && functionAround(node));
  draft.replace(literal, changed(draft, literal));
};

// Builds fold these into the places that use them.
exports.named = (draft) => {
  const literal = draft.site(
    (node) => isLiteral(node) && ts.isVariableDeclaration(node.parent) && !functionAround(node),
  );
  draft.replace(literal, changed(draft, literal));
};

exports.inTable = (draft) => {
  const literal = draft.site(
    (node) => isLiteral(node) && !ts.isVariableDeclaration(node.parent) && !functionAround(node),
  );
  draft.replace(literal, changed(draft, literal));
};

exports.template = (draft) => {
  const piece = draft.site(ts.isTemplateLiteralToken);
  const at = piece.getStart() + 1;
  draft.splice(piece.getSourceFile(), at, at, draft.pick(["note: ", " (new) ", "#"]));
};

exports.regexFlag = (draft) => {
  const regex = draft.site(ts.isRegularExpressionLiteral);
  draft.replace(regex, /\/$/.test(regex.text) ? `${regex.text}g` : regex.text.replace(/\w+$/, ""));
};

exports.addEntry = (draft) => {
  const table = draft.site(
    (node) => ts.isObjectLiteralExpression(node) && node.properties.length > 0,
  );
  const key = freshName(draft, table, ["source", "version", "strict", "kind"]);
  draft.append(draft.pick(table.properties), `, ${key}: ${variable(draft, table).text}`);
};

exports.dropEntry = (draft) => {
  const isEntry = (node) =>
    ts.isArrayLiteralExpression(node.parent) || ts.isObjectLiteralExpression(node.parent);
  draft.remove(draft.site((node) => isEntry(node) && isCode(node)));
};

exports.giveName = (draft) => {
  const literal = draft.site((node) => isLiteral(node) && functionAround(node));
  const name = freshName(draft, literal, ["FALLBACK", "LIMIT", "MAX_DEPTH", "DEFAULT_VALUE"]);
  draft.linesBefore(topLevelAround(literal), [`const ${name} = ${changed(draft, literal)};`, ""]);
  draft.replace(literal, name);
};
