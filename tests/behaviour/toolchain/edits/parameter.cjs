// Changes what a function takes, or what it is given.
const ts = require("typescript");
const { freshName, literal, variable } = require("../phrases.cjs");
const { functionAround, isLiteral, isValue } = require("../sites.cjs");

function callsOf(project, owner) {
  const calls = project.nodes.filter(ts.isCallOrNewExpression);
  return calls.filter((call) => project.checker.getResolvedSignature(call)?.declaration === owner);
}

// A literal in a function, which a new parameter is to replace.
function literalToLift(draft) {
  const site = draft.site(
    (node) => isLiteral(node) && functionAround(node)?.body && !ts.isParameter(node.parent),
  );
  const owner = functionAround(site);
  const calls = callsOf(draft.project, owner).filter(
    (call) => call.arguments.length === owner.parameters.length,
  );
  const name = freshName(draft, site);
  draft.replace(site, name);
  return { site, owner, calls, name, sort: draft.project.sortAt(site) };
}

exports.addOptional = (draft) => {
  const { site, owner, calls, name, sort } = literalToLift(draft);
  const call = draft.pick(calls);
  draft.addToList(owner, owner.parameters, `${name} = ${site.getText()}`);
  draft.addToList(call, call.arguments, literal(draft, sort));
};

exports.addRequired = (draft) => {
  const { site, owner, calls, name, sort } = literalToLift(draft);
  const odd = draft.pick(calls);
  draft.addToList(owner, owner.parameters, `${name}: ${sort}`);
  for (const call of calls)
    draft.addToList(call, call.arguments, call === odd ? literal(draft, sort) : site.getText());
};

exports.removeLast = (draft) => {
  const isLast = (node) => ts.isParameter(node) && node.parent.parameters.at(-1) === node;
  const parameter = draft.site(
    (node) => isLast(node) && ts.isIdentifier(node.name) && node.parent.body?.statements?.length,
  );
  const owner = parameter.parent;
  const index = owner.parameters.length - 1;
  const dropFrom = (list) =>
    draft.splice(
      list[index].getSourceFile(),
      list[index - 1]?.end ?? list.pos,
      list[index].end,
      "",
    );
  const sort = draft.project.sortAt(parameter);
  const value = parameter.initializer?.getText() ?? literal(draft, sort);
  dropFrom(owner.parameters);
  draft.linesBefore(owner.body.statements[0], [
    `const ${parameter.name.text}: ${parameter.type?.getText() ?? sort} = ${value};`,
  ]);
  for (const call of callsOf(draft.project, owner)) {
    if (call.arguments.length > index) dropFrom(call.arguments);
  }
};

exports.changeDefault = (draft) => {
  const parameter = draft.site(
    (node) => (ts.isParameter(node) || ts.isBindingElement(node)) && node.initializer,
  );
  draft.replace(parameter.initializer, literal(draft, draft.project.sortAt(parameter.name)));
};

exports.otherArgument = (draft) => {
  const argument = draft.site((node) => ts.isCallOrNewExpression(node.parent) && isValue(node));
  draft.replace(argument, variable(draft, argument, [draft.project.sortAt(argument)]).text);
};

exports.swapArguments = (draft) => {
  const call = draft.site((node) => ts.isCallOrNewExpression(node) && node.arguments?.length > 1);
  const [first, second] = call.arguments.slice(-2);
  draft.replace(first, second.getText());
  draft.replace(second, first.getText());
};
