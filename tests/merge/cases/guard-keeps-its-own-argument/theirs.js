const known = new Set(["docs/", "docs/secret"]);
export function open(folder, name) {
  const file = folder + name;
  if (known.has(folder)) {
    console.debug("found");
    return { file };
  }
}
