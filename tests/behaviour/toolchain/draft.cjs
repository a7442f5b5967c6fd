// One edit in the making: seeded choices, and splices of the source's text.
// Nothing is reprinted, so git sees only the lines that a person would have changed.
const { createHash } = require("node:crypto");
const ts = require("typescript");

// Thrown when a choice leads nowhere. The drawer then starts again.
class DeadEnd extends Error {}

// A lasting name for the outermost function around a node, or else for its top-level statement.
function placeOf(node) {
  let place = ts.findAncestor(node, (each) => each.parent && ts.isSourceFile(each.parent)) ?? node;
  for (let each = node; each; each = each.parent) {
    if (ts.isFunctionLike(each)) place = each;
  }
  const name = ts.getNameOfDeclaration(place.declarationList?.declarations[0] ?? place);
  return `${node.getSourceFile().fileName.slice(1)}: ${name?.getText() ?? place.getText().split("\n")[0]}`;
}

function indentOf(node) {
  const { text } = node.getSourceFile();
  return /^ */.exec(text.slice(text.lastIndexOf("\n", node.getStart()) + 1))[0];
}

class Draft {
  #seed;
  #drawn = 0;
  #splices = [];

  // With `within`, the edit's site is in that place.
  constructor(project, seed, within) {
    this.project = project;
    this.within = within;
    this.place = null;
    this.#seed = seed;
  }

  below(limit) {
    return (
      createHash("sha256").update(`${this.#seed} ${this.#drawn++}`).digest().readUInt32BE() % limit
    );
  }

  pick(choices) {
    if (choices.length === 0) throw new DeadEnd();
    return choices[this.below(choices.length)];
  }

  // The node that the edit is about.
  site(fits) {
    const isWithin = (node) => !this.within || placeOf(node) === this.within;
    const node = this.pick(
      this.project.nodes.filter((each) => each.parent && fits(each) && isWithin(each)),
    );
    this.place = placeOf(node);
    return node;
  }

  splice(file, start, end, text) {
    this.#splices.push({ name: file.fileName.slice(1), start, end, text });
  }

  replace(node, text) {
    this.splice(node.getSourceFile(), node.getStart(), node.end, text);
  }

  append(node, text) {
    this.splice(node.getSourceFile(), node.end, node.end, text);
  }

  linesBefore(node, lines) {
    const text = lines.map((line) => `${line}\n${indentOf(node)}`).join("");
    this.splice(node.getSourceFile(), node.getStart(), node.getStart(), text);
  }

  linesAfter(node, lines) {
    this.append(node, lines.map((line) => `\n${indentOf(node)}${line}`).join(""));
  }

  // Takes out a statement, or an item of a list with its comma.
  remove(node) {
    const file = node.getSourceFile();
    this.splice(file, node.pos, node.end + (file.text[node.end] === "," ? 1 : 0), "");
  }

  // Adds an item to the end of the arguments or parameters of `node`.
  addToList(node, list, text) {
    if (list.length > 0) this.append(list.at(-1), `, ${text}`);
    else this.splice(node.getSourceFile(), list.pos, list.pos, text);
  }

  appliedTo(source) {
    const edited = { ...source };
    // From the back, so that offsets hold. Two insertions at one offset keep their order.
    const splices = this.#splices.toReversed().sort((a, b) => b.start - a.start || b.end - a.end);
    for (const { name, start, end, text } of splices) {
      edited[name] = edited[name].slice(0, start) + text + edited[name].slice(end);
    }
    return edited;
  }
}

module.exports = { DeadEnd, Draft, indentOf };
