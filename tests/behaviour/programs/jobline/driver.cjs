const failure = (fields) => Object.assign(new Error("request failed"), fields);
const FAILURES = [
  failure({ code: "ECONNRESET" }), failure({ code: "ETIMEDOUT" }), failure({ code: "EAI_AGAIN" }),
  failure({ code: "ENOENT" }), failure({ response: { status: 429, retryAfter: 0 } }),
  failure({ response: { status: 500 } }), failure({ response: { status: 499 } }), "plain text", null,
];
const PAGES = {
  start: { items: ["a", "b", "a"], next: "two" },
  two: { items: ["c", "#comment", "hidden"], next: "three" },
  three: { items: [], next: "four" },
  four: { items: ["d", "e"], next: "five" },
  five: { items: ["f"] },
};

module.exports = async (api, { attempt, effect }) => {
  let time = 100;
  // The time moves only after a turn of the event loop, so a missing `await` shows.
  const pass = (ms) => new Promise(setImmediate).then(() => void (time += ms));
  const clock = { now: () => time, sleep: effect("sleep", pass) };
  const failing = (times, error, ms = 10) =>
    effect("task", async (number) => {
      await pass(ms);
      if (times-- > 0) throw error;
      return `result ${number}`;
    });

  for (const number of [0, 1, 2, 4, 5, 9]) {
    await attempt(`delay ${number}`, () => [api.backoffDelay(number), api.backoffDelay(number, 1.5)]);
  }
  for (const level of ["loud", "debug", "silent", "warn", "info"]) {
    await attempt(`level ${level}`, () => api.setLogLevel(level));
    await attempt("retry", () => api.withRetry(failing(5, FAILURES[0]), clock));
  }
  for (const error of FAILURES) {
    const policy = { attempts: 4, onRetry: effect("onRetry") };
    await attempt("retry", () => api.withRetry(failing(2, error), clock, policy));
  }

  for (const tolerance of [undefined, 0]) {
    const guard = api.createBreaker(clock, tolerance);
    for (const [wait, fails] of [[0, 0], [0, 1], [0, 0], [0, 1], [0, 1], [0, 1], [0, 0], [4999, 0], [1, 1], [5000, 0], [0, 1]]) {
      time += wait;
      await attempt("guard", () => guard(failing(fails, FAILURES[3])));
    }
  }

  for (const limit of [undefined, 1, 3, 4]) {
    await attempt("pages", () => api.collectPages(effect("fetch", async (at) => PAGES[at]), limit));
  }
  await attempt("one page", () => api.collectPages(async () => ({ items: [..."abcdefghijkl"] })));
  await attempt("last page", () => api.collectPages(async () => PAGES.five));

  for (const options of [undefined, { stopOnFailure: true, attempts: 1 }]) {
    const queue = api.createQueue(clock, options);
    await attempt("empty report", () => queue.report());
    for (const job of [
      [failing(0)], [failing(1, FAILURES[0]), { name: "flaky", priority: 1 }],
      [failing(9, FAILURES[5], 400), { priority: -1 }], [failing(0, null, 1000), { name: "slow", priority: 5 }],
      [() => queue.drain(), { name: "nested" }], [failing(0), { name: "late" }],
    ]) {
      await attempt("push", () => queue.push(...job));
    }
    await attempt("drain", () => queue.drain());
    await attempt("drain again", () => queue.drain());
    await attempt("report", () => queue.report());
  }
};
