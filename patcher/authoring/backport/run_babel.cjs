// Answers each line of JSON with one. The first is the compiler, and the others are files.
let babel;

function compiled([, text, options]) {
  const presets = [["env", { ...options, modules: false }]];
  try {
    return babel.transform(text, { presets, sourceType: "unambiguous", compact: false }).code + "\n";
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
}

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const question = JSON.parse(line);
    const answer = babel ? compiled(question) : null;
    babel ??= new Function("exports", "module", `${question}\nreturn exports`)({}, {});
    console.log(JSON.stringify(answer));
  });
