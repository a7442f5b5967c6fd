export function loadPlugin(url) {
  const retries = 1;
  return import(url).then((found) => found.start(retries, url));
}
