// Puts new code around statements, or around a value.
const { indentOf } = require("../draft.cjs");
const {
  PLAIN_SORTS,
  adjusted,
  condition,
  freshName,
  logging,
  operand,
  wayOut,
} = require("../phrases.cjs");
const { isAction, isStepInFunction, isValue, nextStatement } = require("../sites.cjs");

// Wraps `first`, and now and then the statement after it too.
function wrap(draft, first, opening, closing) {
  const next = nextStatement(first);
  const last = next && isAction(next) && draft.below(3) === 0 ? next : first;
  const file = first.getSourceFile();
  const inner = file.text.slice(first.getStart(), last.end).replaceAll("\n", "\n  ");
  const lines = [opening, `  ${inner}`, ...closing];
  draft.splice(file, first.getStart(), last.end, lines.join(`\n${indentOf(first)}`));
}

exports.inIf = (draft) => {
  const step = draft.site(isAction);
  const closing = draft.below(3) ? ["}"] : ["} else {", `  ${logging(draft)}`, "}"];
  wrap(draft, step, `if (${condition(draft, step)}) {`, closing);
};

exports.inTryCatch = (draft) => {
  const step = draft.site(isStepInFunction);
  const name = freshName(draft, step, ["error", "cause", "e"]);
  wrap(draft, step, "try {", [
    `} catch (${name}) {`,
    `  ${logging(draft, name)}`,
    `  ${wayOut(draft, step)}`,
    "}",
  ]);
};

exports.inTryFinally = (draft) => {
  wrap(draft, draft.site(isAction), "try {", ["} finally {", `  ${logging(draft)}`, "}"]);
};

exports.inLoop = (draft) => {
  const step = draft.site(isAction);
  const name = freshName(draft, step, ["i", "pass", "n"]);
  wrap(draft, step, `for (let ${name} = 0; ${name} < 2; ${name}++) {`, ["}"]);
};

exports.value = (draft) => {
  const { project } = draft;
  const value = draft.site((node) => isValue(node) && PLAIN_SORTS.includes(project.sortAt(node)));
  draft.replace(value, adjusted(draft, operand(value), project.sortAt(value)));
};
