const known = new Set(["docs/", "docs/secret"]);
export function open(folder, name, isAllowed) {
  const file = folder + name;
  if (known.has(file)) {
    console.debug("found");
    if (!isAllowed(file)) return null;
    return { file };
  }
}
