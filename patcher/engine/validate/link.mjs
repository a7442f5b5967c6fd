// Links modules without evaluating them. Reads a request as JSON, and prints the first error.
import { readFileSync } from "node:fs";
import { SourceTextModule, SyntheticModule } from "node:vm";

const { sources, targets, stubs, builtins } = JSON.parse(readFileSync(0, "utf8"));
const modules = new Map();

function load(key) {
  if (!modules.has(key)) {
    const options = { identifier: key };
    const module = Object.hasOwn(sources, key)
      ? new SourceTextModule(sources[key], options)
      : new SyntheticModule(stubs[key] ?? [], () => {}, options);
    modules.set(key, module);
  }
  return modules.get(key);
}

try {
  for (const [specifier, name] of builtins) {
    const exported = await import(specifier);
    if (name !== "*" && !(name in exported)) throw new Error(`${specifier} has no export ${name}`);
  }
  const everything = Object.keys(sources).map((key) => `import ${JSON.stringify(key)};`);
  await new SourceTextModule(everything.join("\n"), { identifier: "" }).link(
    (specifier, { identifier }) => load(targets[identifier]?.[specifier] ?? specifier),
  );
} catch (error) {
  console.log(error.message);
  process.exitCode = 1;
}
