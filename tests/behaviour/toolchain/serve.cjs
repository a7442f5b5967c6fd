// Answers one JSON request a line, so that the compilers load once and stay warm.
const { createInterface } = require("node:readline");
const { build } = require("./builders.cjs");
const { drawEdit } = require("./draw.cjs");
const { Project, projectOf } = require("./project.cjs");
const { tangles } = require("./tangles.cjs");

const typeErrors = ({ source, strict }) =>
  (strict ? new Project(source, true) : projectOf(source)).errors();
const OPERATIONS = { build, drawEdit, tangles, typeErrors };

async function serve() {
  for await (const line of createInterface({ input: process.stdin })) {
    const { operation, ...request } = JSON.parse(line);
    let answer;
    try {
      answer = { result: await OPERATIONS[operation](request) };
    } catch (error) {
      answer = { error: error.stack };
    }
    process.stdout.write(`${JSON.stringify(answer)}\n`);
  }
  process.exit();
}

serve();
