// Changes the order in which things happen.
const ts = require("typescript");
const { isAction, isStep, nextStatement } = require("../sites.cjs");

// Nothing after such a statement would run, and the edit would be a removal.
const leaves = (node) =>
  ts.isReturnStatement(node) || ts.isThrowStatement(node) || ts.isBreakOrContinueStatement(node);

exports.swap = (draft) => {
  const canMoveUp = (node) => node && isStep(node) && !leaves(node);
  const first = draft.site((node) => isStep(node) && canMoveUp(nextStatement(node)));
  const second = nextStatement(first);
  draft.replace(first, second.getText());
  draft.replace(second, first.getText());
};

exports.move = (draft) => {
  const step = draft.site(
    (node) => isAction(node) && !leaves(node) && node.parent.statements.length > 2,
  );
  const others = step.parent.statements.filter(
    (each) => isStep(each) && each !== step && each !== nextStatement(step),
  );
  draft.linesBefore(draft.pick(others), [step.getText()]);
  draft.remove(step);
};

// The last step of a branch or a loop comes to stand after it.
exports.moveOut = (draft) => {
  const isLast = (node) => ts.isBlock(node.parent) && !nextStatement(node);
  const step = draft.site(
    (node) => ts.isExpressionStatement(node) && isLast(node) && isStep(node.parent.parent),
  );
  draft.remove(step);
  draft.linesAfter(step.parent.parent, [step.getText()]);
};
