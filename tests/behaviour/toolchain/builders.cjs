// The real bundlers, compilers and minifiers. Each takes TypeScript files and gives built files.
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const ts = require("typescript");

const ENTRY = "src/index.ts";

async function mapValues(files, change) {
  const changed = {};
  for (const [name, text] of Object.entries(files)) changed[name] = await change(text, name);
  return changed;
}

// An edit leaves most files as they were.
const transpiled = new Map();

function transpile(text, { format = "esm", target = "es2022" } = {}) {
  const module = format === "cjs" ? "commonjs" : "esnext";
  const compilerOptions = { target, module, esModuleInterop: true, useDefineForClassFields: true };
  compilerOptions.downlevelIteration = true;
  const key = `${module} ${target} ${text}`;
  if (!transpiled.has(key))
    transpiled.set(key, ts.transpileModule(text, { compilerOptions }).outputText);
  return transpiled.get(key);
}

// One built file for each source file.
async function perFile(source, compile) {
  const built = Object.entries(await mapValues(source, compile));
  return Object.fromEntries(
    built.map(([name, code]) => [name.replace(/^src\/(.*)\.ts$/, "$1.js"), code]),
  );
}

// Lays the files out in a folder for `bundle`, and reads what it has written to `out` in there.
async function inFolder(files, bundle) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "behaviour-")));
  const out = path.join(folder, "out");
  try {
    fs.mkdirSync(path.join(folder, "src"));
    for (const [name, text] of Object.entries(files))
      fs.writeFileSync(path.join(folder, name), text);
    await bundle(folder, out);
    const names = fs.readdirSync(out).sort();
    return Object.fromEntries(
      names.map((name) => [name, fs.readFileSync(path.join(out, name), "utf8")]),
    );
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

// rollup and webpack get TypeScript through a plugin, which leaves the files their `.ts` names.
const withoutTypes = (source) => mapValues(source, (text) => transpile(text));

const TOOLS = {
  tsc: (source, options) => perFile(source, (text) => transpile(text, options)),

  swc: (source, options) => perFile(source, (text) => swcTransform(text, options)),

  esbuild: (source, { format, target, chunks, minifier, ending, hash }) =>
    inFolder(source, (folder, out) =>
      require("esbuild").build({
        absWorkingDir: folder,
        entryPoints: [ENTRY],
        outdir: out,
        outExtension: { ".js": ending },
        chunkNames: `[name]-${hash}`,
        bundle: true,
        platform: "node",
        splitting: chunks,
        minify: minifier === "own",
        logLevel: "silent",
        format,
        target,
      }),
    ),

  rolldown: (source, options) => runRolldown(require("rolldown"), source, options),

  "rolldown-1.0": (source, options) => runRolldown(require("rolldown-1.0"), source, options),

  rollup: async (source, options) =>
    inFolder(await withoutTypes(source), async (folder, out) => {
      const resolveId = (id) =>
        id.startsWith(".") ? path.join(folder, "src", id.replace(/js$/, "ts")) : null;
      const bundle = await require("rollup").rollup({
        input: path.join(folder, ENTRY),
        external: /^node:/,
        plugins: [{ name: "typescript-paths", resolveId }, options.target === "es5" && babel()],
        logLevel: "silent",
      });
      await bundle.write({ ...rollupOutput(out, options), inlineDynamicImports: !options.chunks });
      await bundle.close();
    }),

  webpack: async (source, options) =>
    inFolder(await withoutTypes(source), (folder, out) =>
      runWebpack(webpackConfig(folder, out, options)),
    ),
};

function babel() {
  const presets = [require("@babel/preset-env")];
  const options = { babelHelpers: "bundled", extensions: [".ts"], configFile: false, presets };
  return require("@rollup/plugin-babel").babel(options);
}

function swcTransform(text, { format, target }) {
  const jsc = {
    parser: { syntax: "typescript" },
    target,
    transform: { useDefineForClassFields: true },
  };
  const module = { type: format === "cjs" ? "commonjs" : "es6" };
  return require("@swc/core").transformSync(text, { jsc, module, swcrc: false }).code;
}

function runRolldown({ rolldown }, source, options) {
  return inFolder(source, async (folder, out) => {
    const bundle = await rolldown({
      cwd: folder,
      input: ENTRY,
      platform: "node",
      logLevel: "silent",
    });
    const minify = { compress: true, mangle: { toplevel: !options.keeps_names } };
    await bundle.write({
      ...rollupOutput(out, options),
      ...(options.minifier === "own" && { minify }),
      codeSplitting: options.chunks,
    });
    await bundle.close();
  });
}

function rollupOutput(dir, { format, ending, hash }) {
  const names = { entryFileNames: `index${ending}`, chunkFileNames: `[name]-${hash}${ending}` };
  return { dir, format, exports: "named", ...names };
}

function webpackConfig(folder, out, { format, minifier, ending, hash }) {
  const isModule = format === "esm";
  return {
    context: folder,
    entry: `./${ENTRY}`,
    mode: "production",
    target: "node20",
    resolve: { extensionAlias: { ".js": [".ts"] } },
    experiments: { outputModule: isModule },
    // Plain CommonJS keeps a function around each module, so that both of webpack's shapes occur.
    optimization: { minimize: false, concatenateModules: isModule || Boolean(minifier) },
    output: {
      path: out,
      filename: `index${ending}`,
      chunkFilename: `[id]-${hash}${ending}`,
      module: isModule,
      library: { type: isModule ? "module" : "commonjs2" },
    },
  };
}

function runWebpack(config) {
  return new Promise((resolve, reject) => {
    require("webpack")(config, (error, stats) => {
      if (error || stats.hasErrors()) reject(error ?? new Error(stats.toString("errors-only")));
      else resolve();
    });
  });
}

const MINIFIERS = {
  terser: (code, module, ecma) => require("terser").minify(code, { module, toplevel: true, ecma }),
  swc: (code, module) =>
    require("@swc/core").minify(code, { module, toplevel: true, compress: true, mangle: true }),
};

// `options` holds the fields of `Output` in builds.py, and the `hash` for the names of chunks.
async function build({ source, options }) {
  const built = await TOOLS[options.tool](source, options);
  const minify = MINIFIERS[options.minifier];
  if (!minify) return built;
  const [isModule, ecma] = [options.format === "esm", options.target === "es5" ? 5 : 2020];
  return mapValues(built, async (code) => (await minify(code, isModule, ecma)).code);
}

module.exports = { build };
