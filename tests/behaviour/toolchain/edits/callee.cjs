// Calls something else in place of what was called.
const ts = require("typescript");
const { adjusted, freshName, logging } = require("../phrases.cjs");
const { topLevelAround } = require("../sites.cjs");

const isPlainCall = (node) => ts.isCallOrNewExpression(node) && ts.isIdentifier(node.expression);

// Whether `value` takes as many arguments as the call has, and returns the same sort of thing.
function couldServe(project, value, call) {
  return value.type.getCallSignatures().some((signature) => {
    const count = call.arguments.length;
    const takesThem =
      signature.minArgumentCount <= count &&
      (count <= signature.parameters.length || ts.signatureHasRestParameter(signature));
    return takesThem && project.sortOf(signature.getReturnType()) === project.sortAt(call);
  });
}

exports.otherFunction = (draft) => {
  const { project } = draft;
  const call = draft.site(isPlainCall);
  const others = project.valuesAt(call).filter((value) => value.text !== call.expression.text);
  draft.replace(
    call.expression,
    draft.pick(others.filter((value) => couldServe(project, value, call))).text,
  );
};

exports.otherMethod = (draft) => {
  const { project } = draft;
  const call = draft.site(
    (node) => ts.isCallExpression(node) && ts.isPropertyAccessExpression(node.expression),
  );
  const { expression: receiver, name } = call.expression;
  const members = project.checker.getTypeAtLocation(receiver).getApparentProperties();
  // Some methods answer differently from run to run, or from machine to machine.
  const isSteady = (member) => !/random|locale|^__@/i.test(member.name);
  const isCurrent = (member) => !member.getJsDocTags().some((tag) => tag.name === "deprecated");
  const others = members.filter(
    (member) => member.name !== name.text && isSteady(member) && isCurrent(member),
  );
  const fitting = others
    .map((member) => project.valueOf(member, call))
    .filter((value) => couldServe(project, value, call));
  draft.replace(name, draft.pick(fitting).text);
};

exports.otherError = (draft) => {
  const call = draft.site((node) => isPlainCall(node) && node.expression.text.endsWith("Error"));
  draft.replace(call.expression, draft.pick(["Error", "TypeError", "RangeError"]));
};

// One call goes through a new function, and the other calls do not.
exports.newWrapper = (draft) => {
  const call = draft.site((node) => isPlainCall(node) && ts.isCallExpression(node));
  const callee = call.expression.text;
  const name = freshName(draft, call, [`${callee}Checked`]);
  const sort = draft.project.sortAt(call);
  const ending = ["number", "string"].includes(sort)
    ? [`  return ${adjusted(draft, "result", sort)};`]
    : [`  ${logging(draft)}`, "  return result;"];
  const opening = [
    `function ${name}(...given: Parameters<typeof ${callee}>) {`,
    `  const result = ${callee}(...given);`,
  ];
  draft.linesBefore(topLevelAround(call), [...opening, ...ending, "}", ""]);
  draft.replace(call.expression, name);
};
