const compiled = new Map();
export function rememberTemplate(source, template) {
  console.debug("compiling a template", source.length);
  compiled.set(source, template);
  if (compiled.size > 3) compiled.delete(compiled.keys().next().value);
  return template;
}
