// Changes what is tested.
const ts = require("typescript");
const { condition, operand } = require("../phrases.cjs");
const { isCondition } = require("../sites.cjs");

const OTHER_OPERATORS = {
  "<": ["<=", ">"],
  "<=": ["<", "==="],
  ">": [">=", "<"],
  ">=": [">", "==="],
  "===": ["!==", "==", ">="],
  "!==": ["===", "!="],
  "!=": ["!=="],
  "&&": ["||"],
  "||": ["&&", "??"],
  "??": ["||"],
};

const operatorOf = (node) => (ts.isBinaryExpression(node) ? node.operatorToken.getText() : "");

exports.negate = (draft) => {
  const test = draft.site(isCondition);
  const isNegated = test.operator === ts.SyntaxKind.ExclamationToken;
  draft.replace(test, isNegated ? test.operand.getText() : `!${operand(test)}`);
};

exports.operator = (draft) => {
  const test = draft.site((node) => operatorOf(node) in OTHER_OPERATORS);
  draft.replace(test.operatorToken, draft.pick(OTHER_OPERATORS[operatorOf(test)]));
};

exports.addTerm = (draft) => {
  const test = draft.site(isCondition);
  const terms = [operand(test), condition(draft, test)];
  if (draft.below(2)) terms.reverse();
  draft.replace(test, terms.join(draft.pick([" && ", " || "])));
};

exports.dropTerm = (draft) => {
  const test = draft.site((node) => ["&&", "||", "??"].includes(operatorOf(node)));
  draft.replace(test, draft.pick([test.left, test.right]).getText());
};

exports.dropOptionalChain = (draft) => {
  const link = draft.site((node) => node.questionDotToken);
  draft.replace(link.questionDotToken, ts.isPropertyAccessExpression(link) ? "." : "");
};
