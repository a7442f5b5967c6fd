import { parse } from "./parser.js";
import { Template } from "./template.js";

const MAX_COMPILED = 2;
const compiled = new Map<string, Template>();

export function compile(source: string): Template {
  let template = compiled.get(source);
  if (!template) {
    console.debug("compiling a template", source.length);
    template = new Template(parse(source));
    compiled.set(source, template);
    if (compiled.size > MAX_COMPILED) compiled.delete(compiled.keys().next().value!);
  }
  return template;
}

export const render = (source: string, data: object = {}): string => compile(source).render(data);

export * from "./filters.js";
export { tokenize } from "./scanner.js";
