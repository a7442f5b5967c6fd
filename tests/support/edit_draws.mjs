// Draws edits at random places of a bundle, and makes each one on acorn's tree.
import { children, code, isFunction, parse, walk } from "./edit_trees.mjs";

const VALUES = [
  "probe($MATCH)", "$MATCH || probe", "probe ?? $MATCH", "probe(1), $MATCH", "-$MATCH",
  "probe ? $MATCH : 0", "{ one: 1, two: $MATCH }", "probe = $MATCH", "$MATCH.probe", "7",
  "$MATCH ** 2", "new $MATCH(probe)", "'probe' in $MATCH", "function () { return probe }",
  "// why\nprobe($MATCH)", "probe($MATCH) // why", "`${$MATCH} probe`", "[$MATCH, probe]",
  "() => probe", "/probe/", "probe - $MATCH",
];
const WITH_CAPTURE = ["$A", "$A * probe", "probe($A, $A)", "$A.probe", "!$A", "probe && $A", "$A()"];
const AROUND_STATEMENT = [
  "if (probe) $MATCH", "if (probe) $MATCH\nelse probe(2);", "try { $MATCH } finally { probe(1) }",
  "probe(1); $MATCH", "probe(1);", "[probe].map(probe); probe(2)",
];
const STATEMENTS = [
  "probe(1);", "probe(1); probe(2)", "if (probe) probe(1)", "[probe].map(probe);",
  "// why\nprobe(1);", "(probe || probe)(1); // why", "for (const each of probe) probe(each);",
];
const ITEMS = {
  arguments: ["probe(1),", "...probe,"],
  elements: ["probe(1),", "...probe,", "probe, 7"],
  properties: ["probe: 1", "probed() {}", "...probe, probed: 2"],
  members: ["probed() {}", "static probed = 1;", "[probe] = 1;"],
  cases: ["case probe: break;", "case probe: probe(1)"],
};
const EFFECTS = /^(Call|New|Await|Yield|Assignment|Update|TaggedTemplate|Import)Expression$/;
const LINK = /^(Member|Call)Expression$/;

const isLinkHead = ({ parent, key }) => LINK.test(parent.type) && /^(object|callee)$/.test(key);
const isOptional = (node) => LINK.test(node.type) && (node.optional || isOptional(node.object ?? node.callee));
const isMidChain = (node) => isOptional(node) && (isLinkHead(node) || node.parent.type == "ChainExpression");
const isStatement = (node) => /(Statement|Declaration)$/.test(node.type);
const declares = (node) => [...walk(node)].some((n) => n.kind == "var" || n == node && /Declaration$/.test(n.type));

function isValue(node) {
  const { parent, key } = node;
  if (!/Expression$|^(Identifier|Literal|TemplateLiteral)$/.test(node.type) || isMidChain(node)) return false;
  if (/^(id|params|param|label|local|exported|imported|meta|quasi|source)$/.test(key)) return false;
  if (/^(key|property)$/.test(key)) return parent.computed === true;
  if (key == "left") return /^(Binary|Logical)/.test(parent.type);
  if (/Pattern$|^RestElement$/.test(parent.type)) return key == "right";
  if (parent.parent?.type == "ObjectPattern" || parent.shorthand || parent.directive) return false;
  const isMethod = parent.method || /^(get|set|method|constructor)$/.test(parent.kind);
  return !(isMethod || parent.type == "UpdateExpression" || parent.operator == "delete");
}

function isStep(node) {
  const isLast = node.parent.expressions?.at(-1) == node;
  if (node.parent.type == "SequenceExpression") return !isLast || isStep(node.parent);
  return node.parent.type == "ExpressionStatement" && !node.parent.directive;
}

function isPlainStatement(node) {
  const isInHead = /^(init|left)$/.test(node.key);
  const isWrapped = /^(Labeled|Export)/.test(node.parent.type);
  return isStatement(node) && !/^(Block|Empty)/.test(node.type) && !(isInHead || isWrapped || node.directive);
}

function listOf({ parent, key, shorthand }) {
  if (shorthand) return undefined; // as a pattern, `a` is a variable and no property
  if (parent.type == "ClassBody") return "members";
  return key in ITEMS && !parent.type.endsWith("Pattern") ? key : undefined;
}

/** The parts of an expression that can be moved, since nothing in between declares a name. */
function* operands(node) {
  if (isFunction(node) || node.type.startsWith("Class")) return;
  for (const child of children(node)) {
    if (isValue(child)) yield child;
    yield* operands(child);
  }
}

/** Each statement ahead of which code runs at the same moment as it would just before `node`. */
function* statementsStartingWith(node) {
  for (let inner = node, outer; (outer = inner.parent); inner = outer) {
    if (outer.type == "SequenceExpression" || outer.type == "VariableDeclaration") yield inner;
    if (isFunction(outer)) return yield inner;
    const isLater = /^(consequent|alternate|body|update|cases)$/.test(inner.key);
    const isRepeated = inner.key == "test" && /^(While|DoWhile|For)/.test(outer.type);
    const isSkippable = /^(Logical|AssignmentPattern)/.test(outer.type) || /^(&&|\|\||\?\?)=$/.test(outer.operator);
    const earlier = children(outer).filter((child) => child.end <= inner.start);
    const runs = (n) => !isFunction(n) && (EFFECTS.test(n.type) || children(n).some(runs));
    if (isLater || isRepeated || earlier.some(runs)) return;
    if (earlier.length && (isSkippable || isOptional(outer))) return;
    if (isStatement(outer)) yield outer;
  }
}

// A change is a node, and the nodes that take its place. Each kind gives the edit's keys, and the
// changes that would each be right.
const beside = (verb, node, added) => [node, verb == "before" ? [...added, node] : [node, ...added]];

function joinedTo(verb, node, text) {
  const [first, ...others] = code(text, "statements");
  const [inline] = first.expression && !others.length ? [first] : code(`(() => { ${text}\n})()`, "statements");
  return [node, [{ type: "SequenceExpression", expressions: beside(verb, node, [inline.expression])[1] }]];
}

function aheadOfValue(node, text) {
  // `typeof (f(), a)` would throw where `a` is not declared.
  if (node.parent.operator == "typeof") return aheadOfValue(node.parent, text);
  const places = [...statementsStartingWith(node)];
  return [joinedTo("before", node, text), ...places.map((place) => beside("before", place, code(text, "statements")))];
}

const KINDS = {
  "replace a value": [isValue, (node, pick) => {
    const replace = pick(VALUES);
    const [value] = code(replace, "value", { $MATCH: node });
    const isItems = value.type == "SequenceExpression" && /^(arguments|elements)$/.test(node.key);
    // acorn does not say whether the item has parentheses of its own, which keep it one.
    return [{ replace }, [node, [value]], ...(isItems ? [[node, value.expressions]] : [])];
  }],
  "replace, moving a capture": [(node) => isValue(node) && !operands(node).next().done, (node, pick) => {
    const [hole, replace] = [pick([...operands(node)]), pick(WITH_CAPTURE)];
    return [{ replace, hole }, [node, code(replace, "value", { $A: hole })]];
  }],
  "replace in an optional chain": [(node) => isMidChain(node) && node.key == "object", (node) => {
    const replace = "$MATCH.probe(1)";
    return [{ replace }, [node, code(replace, "value", { $MATCH: node })]];
  }],
  "replace a statement": [(node) => isPlainStatement(node) && !declares(node), (node, pick) => {
    const replace = pick(AROUND_STATEMENT);
    return [{ replace }, [node, code(replace, "statements", { $MATCH: node })]];
  }],
  delete: [
    (node) => listOf(node) ? node.kind != "constructor" && node.name?.type != "PrivateIdentifier" && !declares(node)
      : isPlainStatement(node) ? !declares(node) : isValue(node) && isStep(node),
    (node) => [{ replace: "" }, [node, []]],
  ],
  "before a value": [(node) => isValue(node) && !/^(callee|tag)$/.test(node.key), (node, pick) => {
    const before = pick(STATEMENTS);
    return [{ before }, ...aheadOfValue(node, before)];
  }],
};

for (const verb of ["before", "after"]) {
  const isDeclarator = (node) => node.type == "VariableDeclarator" && node.init && isPlainStatement(node.parent);
  const statements = (node, pick) => {
    const text = pick(STATEMENTS);
    const inline = !isValue(node) ? [] : verb == "before" ? aheadOfValue(node, text) : [joinedTo(verb, node, text)];
    return [{ [verb]: text }, beside(verb, node, code(text, "statements")), ...inline];
  };
  KINDS[`${verb} a statement`] = [isPlainStatement, statements];
  KINDS[`${verb} a step of a comma list`] = [(n) => isDeclarator(n) || isValue(n) && isStep(n), statements];
  KINDS[`${verb} an item of a list`] = [listOf, (node, pick) => {
    const text = pick(ITEMS[listOf(node)]);
    return [{ [verb]: text }, beside(verb, node, code(text, listOf(node)))];
  }];
}

function nameOf(node) {
  const name = node.type == "FunctionDeclaration" ? node.id : /^(init|value)$/.test(node.key) && (node.parent.id ?? node.parent.name);
  return isFunction(node) && name?.type == "Identifier" ? name.name : undefined;
}

/** The `b` of `return a(), b`, which is how a minifier writes `a(); return b`. */
const result = (value) => (value?.type == "SequenceExpression" ? value.expressions.at(-1) : undefined);

for (const verb of ["start", "end"]) {
  KINDS[verb] = [(node) => nameOf(node) && (node.expression || node.body.body.length), (node, pick) => {
    const text = pick(STATEMENTS);
    const [keys, added] = [{ inside: nameOf(node), [verb]: text }, code(text, "statements")];
    if (node.expression) return [keys, beside("before", (verb == "end" && result(node.body)) || node.body, added)];
    const body = node.body.body;
    const last = body.findLast((statement) => statement.type != "FunctionDeclaration");
    const closing = /^(Return|Throw)/.test(last?.type) && (result(last.argument) ?? last);
    const next = verb == "start" ? body.find((statement) => !statement.directive) : closing;
    return [keys, next ? beside("before", next, added) : beside("after", body.at(-1), added)];
  }];
}

export const kinds = Object.keys(KINDS);

/** An edit of this kind somewhere in `source`, or nothing if it has no place for one. */
export function draw(source, kind, pick) {
  const [fits, make] = KINDS[kind];
  const tree = parse(source);
  const node = pick([...walk(tree)].filter((each) => each.parent && fits(each)));
  if (!node) return undefined;
  const [{ hole, ...edit }, ...changes] = make(node, pick);
  const text = (from, to) => source.slice(from.start, to.end);
  if (!edit.inside) {
    edit.find = hole ? `${source.slice(node.start, hole.start)} $A ${source.slice(hole.end, node.end)}` : text(node, node);
    if (isStatement(node) && !/[;}]$/.test(edit.find) || node.type == "ExpressionStatement" && !edit.find.endsWith(";")) edit.find += ";";
    if (node.type == "VariableDeclarator") edit.find = `${node.parent.kind} ${edit.find}`;
    // It must pick one place, and a bare name would also match where it is declared.
    const isOnly = (part, whole) => whole.split(part).length == 2;
    const [own, around] = [text(node, node), text(node.parent, node.parent)];
    if (/^[\w$]+$/.test(own) || !isOnly(own, source)) {
      if (!(isValue(node.parent) && isOnly(own, around) && isOnly(around, source))) return undefined;
      edit.within = around;
    }
  }
  return { edit, tree, changes };
}
