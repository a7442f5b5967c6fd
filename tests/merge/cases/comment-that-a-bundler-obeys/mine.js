export function loadPlugin(url) {
  const retries = 3;
  return import(/* webpackIgnore: true */ url).then((found) => found.start(retries));
}
