// Tests of a node, with which the kinds of edit choose where to work.
const ts = require("typescript");

const functionAround = (node) => ts.findAncestor(node.parent, ts.isFunctionLike);

const topLevelAround = (node) => ts.findAncestor(node, (each) => ts.isSourceFile(each.parent));

// Whether the node is still there once the types are stripped, and is no import or export list.
function isCode(node) {
  const isOther = (each) =>
    ts.isTypeNode(each) ||
    ts.isInterfaceDeclaration(each) ||
    ts.isTypeAliasDeclaration(each) ||
    ts.isImportDeclaration(each) ||
    ts.isExportDeclaration(each) ||
    ts.isImportCall(each);
  return !ts.findAncestor(node, isOther);
}

// A statement in a list of statements. At the top level, that is one that declares nothing.
function isStep(node) {
  if (!ts.isStatement(node) || !node.parent.statements || ts.isDeclarationStatement(node))
    return false;
  return !(ts.isSourceFile(node.parent) && ts.isVariableStatement(node));
}

const isStepInFunction = (node) => isStep(node) && Boolean(functionAround(node));

// A step that the later ones can do without.
const isAction = (node) => isStep(node) && !ts.isVariableStatement(node);

// An expression whose value is returned, stored or passed on.
function isValue(node) {
  const { parent } = node;
  if (!ts.isExpression(node) || ts.isSpreadElement(node) || !isCode(node)) return false;
  if (ts.isCallOrNewExpression(parent)) return parent.arguments?.includes(node);
  if (ts.isAssignmentExpression(parent)) return parent.right === node;
  if (ts.isArrowFunction(parent)) return parent.body === node;
  return ts.isReturnStatement(parent) || ts.isTemplateSpan(parent) || parent.initializer === node;
}

// The test of an `if`, a loop or a `?:`.
function isCondition(node) {
  const { parent } = node;
  const isTested =
    ts.isIfStatement(parent) || ts.isWhileStatement(parent) || ts.isDoStatement(parent);
  return isTested ? parent.expression === node : parent.condition === node;
}

function isLiteral(node) {
  const isKey = node.parent.name === node;
  return (
    (ts.isNumericLiteral(node) || ts.isStringLiteral(node) || ts.isBooleanLiteral(node)) &&
    !isKey &&
    isCode(node)
  );
}

const nextStatement = (node) => node.parent.statements[node.parent.statements.indexOf(node) + 1];

module.exports = {
  functionAround,
  isAction,
  isCode,
  isCondition,
  isLiteral,
  isStep,
  isStepInFunction,
  isValue,
  nextStatement,
  topLevelAround,
};
