// A small stand-in for vitest, in which a test's relative imports come out of a built package.
// Arguments: the package, a JSON file of jobs ({ id, path, code }), and a file for the results.
const { readFileSync, readdirSync, writeFileSync } = require("node:fs");
const { createRequire, registerHooks } = require("node:module");
const { join, posix } = require("node:path");
const { pathToFileURL } = require("node:url");
const { transformSync } = require("esbuild");
const { expect } = require("expect");
const { fn, spyOn } = require("jest-mock");

const [root, jobsFile, resultsFile] = process.argv.slice(2);
const dist = join(root, "dist");
const requireInPackage = createRequire(join(root, "package.json"));
const TOP_LEVEL = /^(?:async function|function|const|let|var|class)\*? ([\w$]+)/gm;
const SECONDS_PER_TEST = 20;

// Chunks export little, so each gets a door to its own scope.
registerHooks({
  load(url, context, next) {
    const found = next(url, context);
    const isChunk = url.startsWith(pathToFileURL(dist).href) && found.format === "module";
    const door = "\nexport function inScope(code) { return eval(code); }";
    return isChunk ? { ...found, source: String(found.source) + door } : found;
  },
});

const definitions = readdirSync(dist, { recursive: true })
  .filter((name) => name.endsWith(".js") && !name.startsWith("control-ui"))
  .map((name) => ({ file: join(dist, name), text: readFileSync(join(dist, name), "utf8") }))
  .filter(({ text }) => !text.startsWith("#!"))
  .sort((a, b) => a.text.length - b.text.length)
  .flatMap(({ file, text }) =>
    text.split("//#region ").flatMap((region) => {
      const source = region.slice(0, region.indexOf("\n"));
      return [...region.matchAll(TOP_LEVEL)].map(([, local]) => ({ file, source, local }));
    }),
  );
const byName = Map.groupBy(definitions, ({ local }) => local.replace(/\$\d+$/, ""));

function builtModule(source) {
  return new Proxy({}, {
    get(_, name) {
      if (name === "__esModule") return true;
      const namesakes = byName.get(name) ?? [];
      const { file, local } = namesakes.find((each) => each.source === source) ?? namesakes[0];
      return requireInPackage(file).inScope(local);
    },
  });
}

function variants(declare) {
  const nothing = () => {};
  const each = (table) => (title, body) =>
    table.forEach((row, index) => declare(`${title} [${index}]`, () => body(...[row].flat())));
  const when = (wanted) => (value) => (Boolean(value) === wanted ? declare : nothing);
  return Object.assign(declare, { each, skip: nothing, todo: nothing, runIf: when(true), skipIf: when(false) });
}

function testsOf({ path, code }) {
  const tests = [];
  let suite = { name: path, setUp: [], tearDown: [] };
  const attempt = (body) => {
    try {
      body();
    } catch {} // such as `vi.mock`: the tests that it would have declared are not run
  };
  const test = variants((title, ...rest) =>
    tests.push({ suite, name: `${suite.name} > ${title}`, body: rest.find((x) => x instanceof Function) }),
  );
  const vitest = {
    test,
    it: test,
    describe: variants((title, body) => {
      const outer = suite;
      suite = { name: `${outer.name} > ${title}`, setUp: [...outer.setUp], tearDown: [...outer.tearDown] };
      attempt(body);
      suite = outer;
    }),
    beforeEach: (hook) => suite.setUp.push(hook),
    afterEach: (hook) => suite.tearDown.push(hook),
    afterAll() {},
    expect: Object.assign((actual) => expect(actual), expect),
    vi: { fn, spyOn, clearAllMocks() {}, restoreAllMocks() {}, unstubAllEnvs() {}, useRealTimers() {} },
  };
  const importer = (specifier) => {
    const source = posix.join(path, "..", specifier).replace(/(\.js)?$/, ".ts");
    if (specifier.startsWith(".")) return builtModule(source);
    return specifier === "vitest" ? vitest : requireInPackage(specifier);
  };
  const script = transformSync(code, { loader: "ts", format: "cjs" }).code;
  attempt(() => Function("require", "module", "__dirname", script)(importer, {}, process.cwd()));
  return tests;
}

async function outcomeOf({ suite, body }) {
  let outcome = "passed";
  for (const steps of [[...suite.setUp, body], suite.tearDown]) {
    try {
      for (const step of steps) await step({ expect });
    } catch {
      outcome = "failed";
    }
  }
  return outcome;
}

async function main() {
  for (const event of ["uncaughtException", "unhandledRejection"]) process.on(event, () => {});
  const results = {};
  for (const job of JSON.parse(readFileSync(jobsFile, "utf8"))) {
    results[job.id] ??= {};
    for (const test of testsOf(job)) {
      const timeout = new Promise((resolve) => setTimeout(resolve, SECONDS_PER_TEST * 1000, "failed"));
      results[job.id][test.name] = await Promise.race([outcomeOf(test), timeout]);
    }
  }
  writeFileSync(resultsFile, JSON.stringify(results));
  process.exit();
}

main();
