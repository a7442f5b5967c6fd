import { createContext, type Context } from "./context.js";
import { escapeHtml, filters } from "./filters.js";
import type { Node } from "./parser.js";

const isEmpty = (value: unknown): boolean => !value || (Array.isArray(value) && value.length === 0);

function applyFilter(text: string, call: string): string {
  const [name, argument] = call.split(":");
  const filter = filters[name];
  if (typeof filter !== "function") throw new Error(`There is no filter named "${name}"`);
  return filter(text, argument);
}

export class Template {
  static missing = "";
  renders = 0;
  escape = true;

  constructor(private readonly nodes: Node[]) {}

  render(data: object): string {
    this.renders += 1;
    return this.renderAll(this.nodes, createContext(data));
  }

  private renderAll(nodes: Node[], context: Context): string {
    let output = "";
    for (const node of nodes) {
      output += node.type === "text" ? node.value : this.renderTag(node, context);
    }
    return output;
  }

  private renderTag(node: Node, context: Context): string {
    const value = context.lookup(node.value);
    if (node.type === "inverted") {
      return isEmpty(value) ? this.renderAll(node.children, context) : "";
    }
    if (node.type === "section") {
      if (isEmpty(value)) return "";
      const items: unknown[] = Array.isArray(value) ? value : [value];
      return items.map((item) => this.renderAll(node.children, context.push(item))).join("");
    }
    const text = node.filters.reduce(applyFilter, String(value ?? Template.missing));
    return this.escape && node.type !== "raw" ? escapeHtml(text) : text;
  }
}
