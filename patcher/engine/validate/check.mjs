// Loads some files of a package, then runs a check. Its last line of output says how far it came.
import fs from "node:fs";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";

const { files, probes, check, mark } = JSON.parse(fs.readFileSync(0, "utf8"));
const { writeSync } = fs;
const { kill } = process;
let stage = "load";

function end(error) {
  writeSync(1, `\n${mark}${JSON.stringify({ stage, error: error.slice(0, 2000) })}\n`);
  kill(0, "SIGKILL"); // its own process group, with the programs that it started
}

function fail(error) {
  const at = String(error?.stack).split(`${pathToFileURL(check)}:`)[1];
  const name = error?.code === "ERR_ASSERTION" ? "" : `${error?.name}: `;
  const message = error instanceof Error ? name + error.message : `it threw ${inspect(error)}`;
  end(`${at ? parseInt(at) : 0} ${message}`);
}

process.on("uncaughtException", fail);
process.on("unhandledRejection", fail);
process.on("exit", () => end("0 it ended the process, or waited for what never came"));

const found = (globalThis.__patcherProbes = []);
try {
  for (const path of files) await import(pathToFileURL(path));
  for (const [number, name] of probes.entries()) {
    if (!found[number]) throw new Error(`loading it does not define ${name}`);
    found[number] = { value: found[number]()[0] };
  }
  stage = "check";
  await import(pathToFileURL(check));
  // An assertion in a callback, or in a promise that nothing awaits, still gets its turn.
  await new Promise((done) => {
    process.once("beforeExit", done);
    setTimeout(done, 500).unref();
  });
  stage = "passed";
  end("");
} catch (error) {
  fail(error);
}
