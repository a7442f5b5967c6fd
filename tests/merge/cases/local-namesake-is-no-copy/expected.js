//#region src/paths.ts
function r(name, path) {
  if (!path) return ".";
  return path.startsWith(name) ? "./" + path.slice(name.length) : path;
}
export function resolveAll(name, paths) {
  let found, r;
  for (r of paths) found ??= r.startsWith(name) && r.slice(name.length);
  return found || null;
}
//#endregion
