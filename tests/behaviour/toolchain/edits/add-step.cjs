// Adds a statement.
const ts = require("typescript");
const {
  PLAIN_SORTS,
  adjusted,
  callOf,
  condition,
  freshName,
  logging,
  variable,
  wayOut,
} = require("../phrases.cjs");
const { functionAround, isStep, isStepInFunction, topLevelAround } = require("../sites.cjs");

exports.log = (draft) => {
  const step = draft.site(isStep);
  const line = logging(draft, variable(draft, step).text);
  if (draft.below(2) && !ts.isReturnStatement(step)) draft.linesAfter(step, [line]);
  else draft.linesBefore(step, [line]);
};

exports.guard = (draft) => {
  const step = draft.site(isStepInFunction);
  const test = `if (${condition(draft, step)})`;
  const exit = wayOut(draft, step);
  const lines = draft.below(2)
    ? [`${test} ${exit}`]
    : [`${test} {`, `  ${logging(draft)}`, `  ${exit}`, "}"];
  draft.linesBefore(step, lines);
};

exports.assignment = (draft) => {
  const step = draft.site(isStepInFunction);
  const { text, sort } = variable(draft, step, PLAIN_SORTS);
  draft.linesBefore(step, [`${text} = ${adjusted(draft, text, sort)};`]);
};

exports.newLocal = (draft) => {
  const step = draft.site(isStepInFunction);
  const name = freshName(draft, step);
  const { text, sort } = variable(draft, step, PLAIN_SORTS);
  const later = draft.pick(step.parent.statements.filter((each) => each.pos >= step.pos));
  draft.linesBefore(step, [`const ${name} = ${adjusted(draft, text, sort)};`]);
  draft.linesBefore(later, [logging(draft, name, text)]);
};

exports.call = (draft) => {
  const step = draft.site(isStep);
  const call = callOf(draft, step, variable(draft, step, ["function"]));
  draft.linesBefore(step, [draft.below(3) ? logging(draft, call) : `${call};`]);
};

// The function then holds two places that look alike.
exports.repeat = (draft) => {
  const step = draft.site(isStep);
  const isNeighbour = (node) =>
    ts.isExpressionStatement(node) && functionAround(node) === functionAround(step);
  draft.linesBefore(step, [draft.pick(draft.project.nodes.filter(isNeighbour)).getText()]);
};

exports.newState = (draft) => {
  const step = draft.site(isStepInFunction);
  const name = freshName(draft, step, ["calls", "served", "warnings", "nextId", "count"]);
  draft.linesBefore(topLevelAround(step), [`let ${name} = 0;`, ""]);
  draft.linesBefore(step, [`if (++${name} % 3 === 1) ${logging(draft, name)}`]);
};

exports.newHelper = (draft) => {
  const step = draft.site(isStepInFunction);
  const name = freshName(draft, step, ["validate", "audit", "normalize", "inspect", "fail"]);
  const { text, sort } = variable(draft, step, ["number", "string"]);
  const body = `  ${logging(draft, adjusted(draft, "value", sort))}`;
  draft.linesBefore(topLevelAround(step), [
    `function ${name}(value: ${sort}): void {`,
    body,
    "}",
    "",
  ]);
  draft.linesBefore(step, [`${name}(${text});`]);
};
