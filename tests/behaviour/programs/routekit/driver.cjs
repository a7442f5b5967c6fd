const PATTERNS = ["/", "/Users/:id", "/files/*", "/docs/*page", "/a/:b?/", "a/b/c/d/e/f", "a/b/c/d/e/f/g"];
const QUERIES = ["", "a=1&a=2&&b", "tag[]=x+y& k =%41", "a=%zz;b=2", "a=1&b=2&c=3&d=4&a=5&e=6&b=7"];
const HEADERS = ["text/html", "text/*;q=0.5, image/png;q=0.9", "image/png;q=0", "a/b, text/plain;q=7", ""];
const URLS = [
  "/", "/about", "/ABOUT/", "/users/7", "/users/a%20b?full=1&full=2", "/users", "/users/7/posts",
  "/users/7/posts/3", "/users/7/posts/3/4", "/files/a/b+c", "/files", "/broken", "/nowhere",
  `/files/${"x".repeat(73)}`, `/files/${"x".repeat(74)}`,
];

module.exports = async (api, { attempt, effect }) => {
  await attempt("MAX_SEGMENTS", () => api.MAX_SEGMENTS);
  for (const pattern of PATTERNS) {
    await attempt(`compile ${pattern}`, () => api.compilePattern(pattern));
    for (const params of [undefined, { id: "a b", b: "", page: "x/y", wildcard: "w" }]) {
      await attempt(`build ${pattern}`, () => api.buildPath(pattern, params));
    }
  }
  for (const query of QUERIES) {
    await attempt(`parse ${query}`, () => api.parseQuery(query));
    await attempt(`parse ${query} at ;`, () => api.parseQuery(query, ";"));
  }
  for (const values of [{}, { one: 1 }, { z: "a b c", "k y": 0, none: null, gone: undefined, b: false }]) {
    await attempt("format", () => api.formatQuery(values));
  }
  for (const header of HEADERS) {
    for (const offered of [[], ["text/plain", "text/html", "image/png"], ["text/html"]]) {
      await attempt(`negotiate ${header}`, () => api.negotiate(header, offered));
    }
  }

  const hooks = { onError: effect("onError") };
  for (const options of [undefined, { readOnly: true, hooks }, { hooks: {} }]) {
    const router = api.createRouter(options);
    const handle = effect("handler", (request) => request.params);
    const fail = effect("failing handler", () => {
      throw new Error("database is down");
    });
    for (const [method, pattern, handler] of [
      ["get", "/", handle], ["GET", "/about/", handle], ["get", "/users/:id", handle],
      ["put", "/users/:id", handle], ["get", "/users/:id/posts/:post?", handle],
      ["head", "/files/*path", handle], ["get", "/files/*path", handle],
      ["post", "/users", handle], ["get", "/broken", fail],
    ]) {
      await attempt(`add ${pattern}`, () => router.add(method, pattern, handler));
    }
    for (const url of URLS) {
      for (const method of [undefined, "POST", "HEAD", "OPTIONS"]) {
        await attempt(`${method} ${url}`, () => router.dispatch(url, method));
      }
    }
    await attempt("served", () => router.served());
    await attempt("sitemap", () => router.sitemap("site:"));
  }
};
