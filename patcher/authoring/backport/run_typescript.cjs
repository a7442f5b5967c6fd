// Answers each line of JSON with one. The first is the compiler, and the others are files.
let ts;

// Bundlers put an enum's values in place of its members, as they do those of a constant object.
// tsc does so only for a `const enum`.
function enumsAsObjects(code, isFolded) {
  const plain = /^(export )?var ([\w$]+);\n\(function \(\2\) \{\n((?: {4}\2\[.*\n)*)\}\)\(\2 \|\| \(\2 = \{\}\)\);$/gm;
  return code.replace(plain, (whole, exported = "", name, lines) => {
    if (!isFolded(name)) return whole;
    const pairs = [];
    for (const line of lines.split("\n").filter(Boolean)) {
      const number = /\[("[^"]*")\] = (-?[\d.]+)\] = /.exec(line);
      const text = /^ *[\w$]+\[("[^"]*")\] = (".*");$/.exec(line);
      if (!number && !text) return whole;
      const [, key, value] = number ?? text;
      pairs.push(`${key.replace(/^"([A-Za-z_$][\w$]*)"$/, "$1")}: ${value}`);
      if (number) pairs.push(`"${value}": ${key}`);
    }
    return `${exported}var ${name} = {\n${pairs.map((pair) => `    ${pair},\n`).join("")}};`;
  });
}

function compiled([fileName, text, { isBuiltByTsc, ...options }]) {
  const compilerOptions = {
    target: "esnext",
    ...options,
    module: "preserve",
    jsx: "preserve",
    newLine: "lf",
    moduleDetection: "force",
  };
  const done = ts.transpileModule(text, { fileName, compilerOptions, reportDiagnostics: true });
  const constant = [...text.matchAll(/\bconst\s+enum\s+([\w$]+)/g)].map((found) => found[1]);
  const isFolded = (name) => !isBuiltByTsc || constant.includes(name);
  return done.diagnostics.length ? null : enumsAsObjects(done.outputText, isFolded);
}

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const question = JSON.parse(line);
    const answer = ts ? compiled(question) : null;
    ts ??= new Function("require", "__filename", "__dirname", `${question}\nreturn ts`)(require, "/", "/");
    console.log(JSON.stringify(answer));
  });
