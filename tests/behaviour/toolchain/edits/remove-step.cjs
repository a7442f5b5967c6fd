// Takes out a statement, or a part of one.
const ts = require("typescript");
const { isAction } = require("../sites.cjs");

exports.effect = (draft) => {
  draft.remove(draft.site((node) => isAction(node) && ts.isExpressionStatement(node)));
};

exports.control = (draft) => {
  draft.remove(
    draft.site(
      (node) => isAction(node) && !ts.isExpressionStatement(node) && !ts.isReturnStatement(node),
    ),
  );
};

// An `else`, a `finally` or a `case`.
exports.branch = (draft) => {
  const isFinally = (node) => node.parent.finallyBlock === node && node.parent.catchClause;
  const branch = draft.site(
    (node) => node.parent.elseStatement === node || isFinally(node) || ts.isCaseClause(node),
  );
  if (ts.isCaseClause(branch)) return draft.remove(branch);
  const kept = branch.parent.thenStatement ?? branch.parent.catchClause;
  draft.splice(branch.getSourceFile(), kept.end, branch.end, "");
};

// `text.trim().split(",")` becomes `text.split(",")`.
exports.linkOfChain = (draft) => {
  const isLink = (node) =>
    ts.isCallExpression(node) && ts.isPropertyAccessExpression(node.expression);
  const call = draft.site((node) => isLink(node) && !ts.isExpressionStatement(node.parent));
  draft.replace(call, call.expression.expression.getText());
};
