const compiled = new Map();
export function rememberTemplate(source, template) {
  console.debug("compiling a template", source.length);
  compiled.set(source, template);
  return template;
}
