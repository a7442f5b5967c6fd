const VALUES = ["abc", "", 7, true, null, undefined, [1, "xy"], { a: { b: false } }];
const WRITES = [
  ["a", 1], [" B ", "two", "5s"], ["c", [3], 0], ["a", "again", "1m"], ["d", "x".repeat(20)],
  ["e", "x".repeat(32)], ["f", "x".repeat(33)], ["", 1], ["twelve-chars", 1], ["thirteen-char", 1],
  ["g", 1, "soon"], ["b", null, "30 s"], ["a", false],
];

module.exports = async (api, { attempt, effect }) => {
  await attempt("reasons", () => api.Reason);
  await attempt("error", () => new api.CacheError("E_TEST", "made by hand"));
  for (const input of [5, -5, 0, "250ms", " 3 S ", "2m", "2h", ""]) {
    await attempt(`duration ${input}`, () => api.parseDuration(input));
  }
  for (const value of VALUES) await attempt("size", () => api.sizeOf(value));

  let time = 0;
  const now = () => time;
  const read = effect("read", (key) => (/far|b/.test(key) ? `from ${key}` : undefined));
  const caches = [
    new api.Cache({ now }),
    new api.Cache({ now, capacity: 0 }),
    new api.Cache({ now, capacity: 99, maxBytes: 200 }),
    new api.LayeredCache({ read, write: effect("write") }, { now }),
    new api.LayeredCache({ read }, { now, capacity: 4 }),
  ];
  for (const cache of caches) {
    await attempt("new", () => [cache, cache.stats]);
    const stop = cache.on("removed", effect("removed"));
    cache.on("rejected", effect("rejected"));
    cache.on("rejected", () => {
      throw new Error("bad listener");
    });
    cache.once("rejected", effect("first rejection"));
    cache.once("stored", effect("first stored"));
    for (const write of WRITES) {
      await attempt(`set ${write[0]}`, () => cache.set(...write));
      await attempt("get a", () => cache.get("A"));
    }
    for (const step of [0, 4999, 1, 24999, 1, 89999, 1]) {
      time += step;
      for (const key of ["b", "far", "a", "c"]) await attempt(`get ${key}`, () => cache.get(key));
      await attempt("prune", () => [cache.prune(), cache.stats]);
    }
    await attempt("delete", () => [cache.set("k", 1), cache.delete(" K"), cache.delete("k")]);
    stop();
    await attempt("quietly", () => [cache.set("k", 1, 0), cache.prune(), cache, cache.describe?.()]);
  }
  await attempt("unused", () => new api.LayeredCache({ read }, { now }).describe());
  await attempt("statics", () => [api.Cache.defaults, api.Cache.normalizeKey(" Key ")]);
};
