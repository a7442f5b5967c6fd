import { fail, tokenize } from "./scanner.js";

export type Node = { type: string; value: string; filters: string[]; children: Node[] };

const MAX_DEPTH = 3;

function createNode(type: string, value: string, filters: string[] = []): Node {
  return { type, value, filters, children: [] };
}

export function parse(source: string): Node[] {
  const root = createNode("root", "");
  const stack = [root];
  let lastLine = 1;
  for (const { type, value, line } of tokenize(source)) {
    const parent = stack[stack.length - 1];
    lastLine = line;
    switch (type) {
      case "section":
      case "inverted": {
        if (stack.length > MAX_DEPTH) fail("Sections are nested too deeply", line);
        const section = createNode(type, value);
        parent.children.push(section);
        stack.push(section);
        break;
      }
      case "end":
        if (parent === root || parent.value !== value) fail(`Unexpected end of "${value}"`, line);
        stack.pop();
        break;
      case "text":
        parent.children.push(createNode(type, value));
        break;
      default: {
        const [path, ...filters] = value.split("|").map((part) => part.trim());
        parent.children.push(createNode(type, path, filters));
      }
    }
  }
  if (stack.length > 1) fail(`Section "${stack.pop()!.value}" is never closed`, lastLine);
  return root.children;
}
