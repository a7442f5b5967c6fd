const compiled = new Map();
export function rememberTemplate(source, template) {
  console.debug("compiling a template", source.length);
  if (compiled.size > 3) compiled.delete(compiled.keys().next().value);
  compiled.set(source, template);
  return template;
}
