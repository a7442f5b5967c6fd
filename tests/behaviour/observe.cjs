// Runs a driver on each entry file of a package, and prints what the program did, in order.
//
//     node observe.cjs DRIVER ENTRY...
//
// It prints nothing that a build may change, such as the name of a function or a class.
const { existsSync, writeSync } = require("node:fs");
const { resolve } = require("node:path");
const { pathToFileURL } = require("node:url");

const MAX_LINES = 20000;
const MAX_DEPTH = 6;
// For an export that the driver does not know, such as one that an edit has added.
const ANY_ARGUMENTS = [
  [" Some/Text_1 ", "e"],
  [7, 3],
  [250, 1000],
  [["b", "a"], 1],
  [{ lines: [] }, 2],
];

let lines = [];

function flush() {
  const bytes = Buffer.from(lines.map((line) => `${line}\n`).join(""));
  for (let done = 0; done < bytes.length;) done += writeSync(1, bytes, done);
  lines = [];
}

function note(line) {
  lines.push(line.replaceAll("\n", "\\n"));
  if (lines.length > MAX_LINES) {
    lines.splice(100, Infinity, "FAULT: it does not stop");
    flush();
    process.exit(1);
  }
}

function show(value, depth = 0) {
  const inner = (each) => show(each, depth + 1);
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "function") return "[function]";
  if (typeof value !== "object" || value === null || value instanceof RegExp) return String(value);
  if (depth > MAX_DEPTH) return "...";
  if (value instanceof Promise) return "[promise]";
  if (Array.isArray(value)) return `[${value.map(inner).join(", ")}]`;
  if (value instanceof Map || value instanceof Set)
    return `${value[Symbol.toStringTag]}${inner([...value])}`;
  const fields = Object.entries(value).map(([key, each]) => `${key}: ${inner(each)}`);
  const title = value instanceof Error ? `${value.name}(${value.message})` : "";
  return `${title}{${fields.join(", ")}}`;
}

const showAll = (values) => values.map((value) => show(value)).join(", ");

// Notes what `action` returns or throws, and whether it does so at once or through a promise.
async function attempt(label, action) {
  let isPromised = false;
  try {
    let result = action();
    isPromised = result instanceof Promise;
    if (isPromised) result = await result;
    note(`${label} ${isPromised ? "resolves to" : "returns"} ${show(result)}`);
  } catch (error) {
    note(`${label} ${isPromised ? "rejects with" : "throws"} ${show(error)}`);
  }
}

// A callback that notes each of its calls.
function effect(label, body = () => {}) {
  return function (...values) {
    note(`  ${label}(${showAll(values)})`);
    return body.apply(this, values);
  };
}

function load(entry) {
  const manifest = resolve(entry, "../package.json");
  const isCommonJs =
    entry.endsWith(".cjs") || (existsSync(manifest) && require(manifest).type === "commonjs");
  return isCommonJs ? require(entry) : import(pathToFileURL(entry));
}

// Stands in for an export that an edit has taken away, so that the driver can go on.
function missingExport() {
  throw new Error("no such export");
}

async function observe(drive, entry) {
  const loaded = await load(entry);
  const unknown = new Set(Object.keys(loaded).sort());
  note(`exports ${[...unknown].join(", ")}`);
  const get = (_, name) => {
    unknown.delete(name);
    return name in loaded ? loaded[name] : missingExport;
  };
  await drive(new Proxy({}, { get }), { attempt, effect });
  for (const name of unknown) {
    note(`export ${name} is ${show(loaded[name])}`);
    if (typeof loaded[name] !== "function") continue;
    for (const values of ANY_ARGUMENTS)
      await attempt(name, () => loaded[name](...structuredClone(values)));
  }
  await new Promise(setImmediate); // so that work which nobody awaits is noted under this entry
}

async function main(driver, ...entries) {
  for (const entry of entries) {
    note(`=== ${entry}`);
    delete require.cache[resolve(driver)]; // a program may have changed the driver's inputs
    try {
      await observe(require(resolve(driver)), resolve(entry));
      note("end");
    } catch (error) {
      note(`FAULT: ${show(error)}`);
    }
    flush();
  }
}

for (const level of ["debug", "info", "log", "warn", "error"])
  console[level] = effect(`console.${level}`);
process.on("unhandledRejection", (error) => note(`FAULT: nobody handles ${show(error)}`));
process.on("exit", flush); // reached with lines left when a promise never settles
main(...process.argv.slice(2));
