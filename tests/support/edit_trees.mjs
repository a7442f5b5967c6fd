// acorn's trees, and a form of them in which the ways to write the same steps are equal.
import { createRequire } from "node:module";

const acorn = createRequire(import.meta.url)(process.env.ACORN);
const OPTIONS = { ecmaVersion: "latest", sourceType: "module", allowReturnOutsideFunction: true };
const NOT_CODE = new Set(["parent", "key", "start", "end", "raw", "shorthand", "directive"]);
const WRAPPERS = {
  value: ["(", "\n)", (top) => [top[0].expression]],
  statements: ["", "", (top) => top],
  arguments: ["f(", ")", (top) => top[0].expression.arguments],
  elements: ["[", "]", (top) => top[0].expression.elements],
  properties: ["({", "})", (top) => top[0].expression.properties],
  members: ["class C {", "}", (top) => top[0].body.body],
  cases: ["switch (0) {", "}", (top) => top[0].cases],
};
const BRANCHES = /^(If|For|ForIn|ForOf|While|DoWhile|Labeled)Statement\.(body|consequent|alternate)$/;
const HEADS = {
  ReturnStatement: "argument", ThrowStatement: "argument", IfStatement: "test",
  SwitchStatement: "discriminant", ForStatement: "init",
};

const fields = (node) => Object.entries(node).filter(([name]) => !NOT_CODE.has(name));
const isStatement = (node) => /(Statement|Declaration)$/.test(node.type);
const block = (body) => ({ type: "BlockStatement", body });
export const isFunction = (node) => /Function/.test(node.type);
export const children = (node) => fields(node).flatMap(([, value]) => value).filter((each) => each?.type);

export function* walk(node) {
  yield node;
  for (const child of children(node)) yield* walk(child);
}

export const parseOnly = (source) => acorn.parse(source, OPTIONS);

/** Each node gets its `parent`, and as `key` its field there. A property's key becomes `name`. */
export function parse(source) {
  const link = (node) => {
    if (node.key) [node.name, node.key] = [{ ...node.key }, undefined];
    for (const [key, value] of fields(node)) {
      for (const child of [value].flat().filter((each) => each?.type)) {
        link(child);
        Object.assign(child, { parent: node, key: key == "name" ? "key" : key });
      }
    }
    return node;
  };
  return link(parseOnly(source));
}

/** A copy in which `swap` has given each node's stand-ins, or nothing to keep the node. */
function rebuilt(node, swap) {
  const field = (value, name) => {
    if (Array.isArray(value)) return value.flatMap((each) => (each ? swap(each) ?? [rebuilt(each, swap)] : [each]));
    if (!value?.type) return value;
    const nodes = field([value]);
    if (BRANCHES.test(`${node.type}.${name}`)) return block(nodes);
    return nodes.length == 1 ? nodes[0] : { type: "SequenceExpression", expressions: nodes };
  };
  return Object.fromEntries(fields(node).map(([name, value]) => [name, field(value, name)]));
}

/** The nodes of a patch's code, with its captures filled in. */
export function code(text, form, captures = {}) {
  const [opening, closing, nodesOf] = WRAPPERS[form];
  const captured = (node) => {
    const found = captures[node.type == "ExpressionStatement" ? node.expression.name : node.name];
    return found && [found];
  };
  return rebuilt({ nodes: nodesOf(parse(opening + text + closing).body) }, captured).nodes;
}

export const changed = (tree, [old, nodes]) => rebuilt(tree, (node) => (node == old ? nodes : undefined));

const joined = (node) => (node.type == "SequenceExpression" ? node.expressions.flatMap(joined) : [node]);

/** One statement for each step of `a(), b()`, `let a, b` and `return a(), b`. */
function steps(node) {
  if (!isStatement(node) || (node.type == "ExpressionStatement" && node.directive != "use strict")) {
    const parts = joined(node.type == "ExpressionStatement" ? node.expression : node);
    return parts.flatMap((part) => (isStatement(part) ? steps(part) : [{ type: "Step", part }]));
  }
  if (node.type == "VariableDeclaration") {
    return node.declarations.flatMap((part) => (isStatement(part) ? steps(part) : [{ ...part, kind: node.kind }]));
  }
  if (node.declaration?.type == "VariableDeclaration") {
    return steps(node.declaration).map((step) => (step.id ? { ...step, exported: true } : step));
  }
  const head = node[HEADS[node.type]] ? joined(node[HEADS[node.type]]) : [];
  if (head.length > 1) return [...head.slice(0, -1).flatMap(steps), { ...node, [HEADS[node.type]]: head.at(-1) }];
  return node.type == "EmptyStatement" ? [] : [node];
}

function plain(node, isLinkHead) {
  if (Array.isArray(node)) return node.map((each) => plain(each));
  if (!node?.type) return typeof node == "bigint" || node instanceof RegExp ? String(node) : node;
  // Only in `(a?.b).c` does it matter where a chain ends.
  if (node.type == "ChainExpression" && !isLinkHead) return plain(node.expression);
  const own = Object.fromEntries(fields(node));
  if (node.type == "SequenceExpression") {
    own.expressions = joined(node);
    if (own.expressions.length == 1) return plain(own.expressions[0], isLinkHead);
  } else if (node.type == "ArrowFunctionExpression" && node.expression) {
    Object.assign(own, { expression: false, body: block([{ type: "ReturnStatement", argument: node.body }]) });
  } else if (node.type == "SwitchCase") {
    own.consequent = node.consequent.flatMap(steps);
  } else if (/^(Program|BlockStatement|StaticBlock)$/.test(node.type)) {
    own.body = node.body.flatMap(steps);
    if (own.body.length == 1 && own.body[0].type == "BlockStatement" && node.type != "Program") return plain(own.body[0]);
  }
  return Object.keys(own).sort().map((name) => {
    const value = own[name] && BRANCHES.test(`${node.type}.${name}`) ? block([own[name]]) : own[name];
    return [name, plain(value, /^(object|callee)$/.test(name) && node.optional === false)];
  });
}

export const plainForm = (tree) => JSON.stringify(plain(tree));
