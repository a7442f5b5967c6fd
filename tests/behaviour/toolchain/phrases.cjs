// Small pieces of new code, made of what is in scope where they will stand.
const ts = require("typescript");
const { DeadEnd } = require("./draft.cjs");
const { functionAround } = require("./sites.cjs");

const SUBJECTS = ["input", "request", "entry", "value", "state", "result", "option", "item"];
const REMARKS = ["looks unusual", "is out of range", "was checked", "needs attention", "is ready"];
// The short ones are names that a minifier gives too, so an edit can capture or be captured.
const NAMES = [
  "current",
  "previous",
  "extra",
  "margin",
  "label",
  "count",
  "text",
  "limit",
  "e",
  "t",
  "n",
];
const PLAIN_SORTS = ["number", "string", "boolean", "array"];

const message = (draft) => `"${draft.pick(SUBJECTS)} ${draft.pick(REMARKS)}"`;

// A name that this file does not use yet. Another file may, and a bundler then numbers one of them.
function freshName(draft, node, names = NAMES) {
  return draft.pick(names.filter((name) => !node.getSourceFile().identifiers.has(name)));
}

function literal(draft, sort) {
  if (sort === "number") return String(draft.pick([0, 1, 2, 3, 5, 10, 100, 1000]));
  if (sort === "string") return `"${draft.pick(["none", "default", "a b", "-", "Unknown"])}"`;
  if (sort === "boolean") return draft.pick(["true", "false"]);
  if (sort === "array") return "[]";
  throw new DeadEnd();
}

// A value in scope. Two times in three it is a local one, if there is any.
function variable(draft, node, sorts = [...PLAIN_SORTS, "other"]) {
  const values = draft.project.valuesAt(node).filter((value) => sorts.includes(value.sort));
  const locals = values.filter((value) => value.isLocal);
  return draft.pick(locals.length > 0 && draft.below(3) > 0 ? locals : values);
}

function condition(draft, node) {
  const { text, sort } = variable(draft, node);
  const size = draft.pick([1, 2, 3, 5, 10]);
  const bySort = {
    number: [`${text} > ${size}`, `${text} <= ${size}`, `${text} % 2 === 0`, `${text} !== 0`],
    string: [
      `${text}.length > ${size}`,
      `${text} === ""`,
      `${text}.includes("a")`,
      `!/\\d/.test(${text})`,
    ],
    boolean: [text, `!${text}`],
    array: [`${text}.length === 0`, `${text}.length > ${size}`],
    other: [`!${text}`, `${text} !== undefined`, `typeof ${text} === "object"`],
  };
  return draft.pick(bySort[sort]);
}

// The code of a node, in parentheses if an operator beside it could take it apart.
function operand(node) {
  return ts.isLeftHandSideExpression(node) ? node.getText() : `(${node.getText()})`;
}

// An expression of the same sort as `text`, with another value.
function adjusted(draft, text, sort) {
  const size = draft.pick([1, 2, 5, 10]);
  const bySort = {
    number: [
      `Math.max(${text}, ${size})`,
      `Math.min(${text}, ${size})`,
      `${text} + ${size}`,
      `${text} * 2`,
    ],
    string: [
      `${text}.trim()`,
      `${text}.toUpperCase()`,
      `${text}.slice(0, ${size})`,
      `${text} || "none"`,
      `\`<\${${text}}>\``,
    ],
    boolean: [`!${text}`],
    array: [`${text}.slice(0, ${size})`, `[...${text}].reverse()`, `${text}.filter(Boolean)`],
  };
  return draft.pick(bySort[sort] ?? []);
}

function logging(draft, ...values) {
  return `console.${draft.pick(["debug", "info", "warn"])}(${[message(draft), ...values].join(", ")});`;
}

// A call of `callee`, whose arguments are values in scope or literals.
function callOf(draft, node, callee) {
  const { project } = draft;
  const signature = draft.pick(callee.type.getCallSignatures());
  const inScope = project.valuesAt(node);
  const given = signature.parameters.slice(0, signature.minArgumentCount).map((parameter) => {
    const wanted = project.valueOf(parameter, node);
    const fitting = inScope.filter((value) =>
      project.checker.isTypeAssignableTo(value.type, wanted.type),
    );
    return fitting.length > 0 ? draft.pick(fitting).text : literal(draft, wanted.sort);
  });
  return `${callee.text}(${given.join(", ")})`;
}

// A statement that leaves the function or the loop around `node` early.
function wayOut(draft, node) {
  const { project } = draft;
  const owner = functionAround(node);
  const ways = [`throw new ${draft.pick(["Error", "RangeError"])}(${message(draft)});`];
  const loop = ts.findAncestor(
    node.parent,
    (each) => each === owner || ts.isIterationStatement(each, false),
  );
  if (loop && loop !== owner) ways.push("continue;", "break;");
  if (owner) {
    const returned = project.checker.getSignatureFromDeclaration(owner).getReturnType();
    const sort = project.sortOf(project.checker.getAwaitedType(returned) ?? returned);
    if (sort === "void") ways.push("return;");
    else ways.push(`return ${PLAIN_SORTS.includes(sort) ? literal(draft, sort) : "null"};`);
  }
  return draft.pick(ways);
}

module.exports = {
  PLAIN_SORTS,
  adjusted,
  callOf,
  condition,
  freshName,
  literal,
  logging,
  message,
  operand,
  variable,
  wayOut,
};
