// `node edit_judge.mjs SEED FILE` draws edits of FILE and judges their results, a JSON line each.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { draw, kinds } from "./edit_draws.mjs";
import { changed, parse, parseOnly, plainForm, walk } from "./edit_trees.mjs";

const LONGEST = 6000;
const LOOKS_LIKE_A_HOLE = /\$[A-Z_$]/;

let state = Number(process.argv[2]);
const pick = (items) => items[Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * items.length)];

const source = readFileSync(process.argv[3], "utf8");
const top = parseOnly(source).body.map((node) => node.declaration?.id || node.declaration?.kind ? node.declaration : node);
const declared = (node) =>
  (node.declarations ?? node.specifiers ?? [node]).flatMap((part) => (part.id ?? part.local ? [...walk(part.id ?? part.local)] : []));
const moduleNames = new Set(top.flatMap(declared).map((node) => node.name));
const statements = top.filter((node) => !/^(Import|Export)/.test(node.type) && node.end - node.start < LONGEST);

/** A statement as a file of its own, with a declaration of each name that it takes from the rest. */
function excerpt(statement) {
  const text = source.slice(statement.start, statement.end);
  const own = declared(statement).map((node) => node.name);
  const used = new Set((text.match(/[\w$]+/g) ?? []).filter((name) => moduleNames.has(name) && !own.includes(name)));
  return [text, `\n\n;var ${["probe", ...used]};\n`];
}

let meant = [];
const COMMANDS = {
  draw(number) {
    const kind = kinds[number % kinds.length];
    for (let tries = 0; tries < 5000; tries++) {
      const [text, rest] = excerpt(pick(statements));
      const drawn = draw(text, kind, pick);
      if (drawn && !LOOKS_LIKE_A_HOLE.test(`${drawn.edit.find?.replace(" $A ", "")} ${drawn.edit.within}`)) {
        meant = drawn.changes.map((change) => plainForm(changed(drawn.tree, change)));
        return { kind, text, rest, edit: drawn.edit };
      }
    }
    return null;
  },
  judge(text) {
    try {
      return meant.includes(plainForm(parse(text)));
    } catch (error) {
      if (error instanceof SyntaxError) return false;
      throw error;
    }
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [command, argument] = JSON.parse(line);
  console.log(JSON.stringify(COMMANDS[command](argument)));
}
