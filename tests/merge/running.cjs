// `node running.cjs minify TOOLS` and `node running.cjs observe` each map a JSON list of scripts.
const fs = require("node:fs");
const [task, tools] = process.argv.slice(2);
const VALUES = [0, 1, undefined, "text", null, 2, "", true];
const RUNS = 40;

function observe(code) {
  const log = [];
  for (let run = 0; run < RUNS; run++) {
    let state = run + 1;
    const draw = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 24;
    const show = (value) => (value instanceof Error ? value.name : `${typeof value} ${value}`);
    function emit(label, value) {
      log.push(`${label}: ${show(value)}`);
      if (draw() < 12) throw "failure";
      return VALUES[draw() % VALUES.length];
    }
    const work = new Function("emit", `${code}\nreturn transformRecord;`)(emit);
    try {
      log.push(`returns ${show(work(VALUES[draw() % 8], VALUES[draw() % 8]))}`);
    } catch (error) {
      log.push(`throws ${show(error)}`);
    }
  }
  return log;
}

const minify = (code) => ({
  esbuild: require(`${tools}/esbuild`).transformSync(code, { minify: true }).code,
  terser: require(`${tools}/terser`).minify_sync(code).code,
});

const scripts = JSON.parse(fs.readFileSync(0, "utf8"));
console.log(JSON.stringify(scripts.map({ minify, observe }[task])));
