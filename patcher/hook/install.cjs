// Written by `patcher export`. It runs after each install, and needs only Node.
// It fails the install unless every copy of a patched package is exactly as it was exported.
// Under npm and yarn 1, it first has patch-package apply the diffs.
const { spawnSync } = require("child_process");
const { createHash } = require("crypto");
const fs = require("fs");
const os = require("os");
const path = require("path");

const root = path.resolve(__dirname, "../..");
const record = JSON.parse(fs.readFileSync(path.join(__dirname, "record.json"), "utf8"));

const ABSENT = "absent";
const LEDGER = ".patcher/ledger.json";
const RECEIPT = ".patcher-export.json";
const BUILD_CACHES = $BUILD_CACHES;
const EXPORT = "Run `patcher export --project .`, or ask whoever keeps this project's patches to.";

// Whoever builds this project as a git dependency may do so with another manager.
const isGitDependency = /$GIT_DEPENDENCY/.test(root.replaceAll("\\", "/"));

const inProject = (...names) => path.join(root, ...names);
const isFolder = (place) => fs.statSync(place, { throwIfNoEntry: false })?.isDirectory();
const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file) : null);
const hash = (content) => (content ? createHash("sha256").update(content).digest("hex") : ABSENT);
const releasesOf = (name) => (Object.hasOwn(record.packages, name) ? record.packages[name] : null);

function readJson(file) {
  try {
    return JSON.parse(fs.readFileSync(file, "utf8").replace(/^\uFEFF/, ""));
  } catch {
    return null; // old packages hold all kinds of things
  }
}

// By renaming, since the old file may be a hard link into the manager's store.
function replaceFile(file, content) {
  const mode = fs.statSync(file, { throwIfNoEntry: false })?.mode;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(`${file}.patcher-new`, content, { mode });
  fs.renameSync(`${file}.patcher-new`, file);
}

// The patch files that are not those from which the diffs were made.
function changedSources() {
  const present = ["patches", ...record.patches].flatMap((place) => {
    if (!isFolder(inProject(place))) return [place];
    const names = fs.readdirSync(inProject(place));
    return names.filter((name) => /^[^.].*\.toml(\.txt)?$/i.test(name)).map((n) => `${place}/${n}`);
  });
  return [...new Set([...Object.keys(record.sources), ...present])]
    .filter((file) => {
      const text = read(inProject(file))?.toString("latin1").replaceAll("\r\n", "\n");
      return hash(text === undefined ? null : Buffer.from(text, "latin1")) !== record.sources[file];
    })
    .map((file) => `${file} has changed since the diffs were exported. ${EXPORT}`);
}

// With those that were added since the export: under bun, no link need lead to them.
function workspaces() {
  const listed = readJson(inProject("package.json")).workspaces ?? [];
  const below = (folder, step) =>
    step.includes("*") && isFolder(folder) ? fs.readdirSync(folder) : [step];
  const expand = (folders, step) =>
    folders.flatMap((folder) => below(folder, step).map((name) => path.join(folder, name)));
  const found = (listed.packages ?? listed).flatMap((glob) => glob.split("/").reduce(expand, [root]));
  return [...new Set([...record.workspaces.map((place) => inProject(place)), ...found])].filter(
    (folder) => fs.existsSync(path.join(folder, "package.json")),
  );
}

function packagesIn(holder) {
  const names = isFolder(holder) ? fs.readdirSync(holder) : [];
  return names
    .filter((name) => name[0] !== "." && isFolder(path.join(holder, name)))
    .flatMap((name) => {
      const place = path.join(holder, name);
      return name[0] === "@" ? packagesIn(place) : [fs.realpathSync(place)];
    });
}

// Follows links as Node does, so it knows no manager's layout.
function installedCopies() {
  const holders = new Set(workspaces().map((place) => path.join(place, "node_modules")));
  const copies = new Set();
  const modules = `${path.sep}node_modules${path.sep}`;
  for (const holder of holders) {
    for (const folder of packagesIn(holder)) {
      const isInside = folder.startsWith(root + path.sep);
      const isInstalled = (isInside ? folder.slice(root.length) : folder).includes(modules);
      if (isInside || isInstalled) holders.add(path.join(folder, "node_modules"));
      if (!isInstalled) continue; // a workspace, or another project's code
      holders.add(folder.slice(0, folder.lastIndexOf(modules) + modules.length - 1));
      copies.add(folder);
    }
  }
  return [...copies];
}

function ledgerOf(folder) {
  const ledger = readJson(path.join(folder, LEDGER)) ?? readJson(path.join(folder, RECEIPT))?.ledger;
  return { files: {}, patches: {}, from_project: [], ...ledger };
}

// What patcher, or an earlier diff, has changed in this copy.
function changedFiles(folder) {
  const receipt = readJson(path.join(folder, RECEIPT));
  return Object.entries(ledgerOf(folder).files)
    .map(([name, entry]) => ({ name, entry, undo: receipt?.undo[name] }))
    .filter(({ name, entry }) => hash(read(path.join(folder, name))) !== entry.pristine);
}

function isAsExported(folder, { files = {} }) {
  const holds = ([name, wanted]) => hash(read(path.join(folder, name))) === wanted;
  return Object.entries(files).every(holds) && changedFiles(folder).every((f) => f.name in files);
}

function originalOf(folder, { name, entry, undo }) {
  if (entry.pristine === ABSENT) return null;
  const backup = read(path.join(folder, entry.backup));
  if (backup) return backup;
  const now = read(path.join(folder, name)) ?? Buffer.alloc(0);
  const parts = [];
  let at = 0;
  for (const { start, end, text } of undo ?? []) {
    parts.push(now.subarray(at, start), Buffer.from(text, "base64"));
    at = end;
  }
  return Buffer.concat([...parts, now.subarray(at)]);
}

// False, with nothing written, if that would lose an edit or a patch that is not the project's.
function restoreOriginals(folder) {
  const { patches, from_project } = ledgerOf(folder);
  if (!Object.keys(patches).every((id) => from_project.includes(id))) return false;
  const files = changedFiles(folder).map((file) => ({ ...file, old: originalOf(folder, file) }));
  const isKnown = ({ name, entry, old }) =>
    hash(read(path.join(folder, name))) === entry.patched && hash(old) === entry.pristine;
  if (!files.every(isKnown)) return false;
  for (const { name, old } of [...files, { name: LEDGER }, { name: RECEIPT }]) {
    const file = path.join(folder, name);
    if (old) replaceFile(file, old);
    else fs.rmSync(file, { force: true });
  }
  return true;
}

// yarn drops each carriage return from a diff, so the new lines of a CRLF file end in LF alone.
function restoreLineEndings(folder, { files = {} }) {
  for (const [name, wanted] of Object.entries(files)) {
    const now = read(path.join(folder, name));
    if (!now || hash(now) === wanted) continue;
    const mended = Buffer.from(now.toString("latin1").replace(/\r?\n/g, "\r\n"), "latin1");
    if (hash(mended) === wanted) replaceFile(path.join(folder, name), mended);
  }
}

// In a scratch project that links to this one copy. So it does not matter where the copy is
// hoisted to, nor which other packages were left out of the install.
function runPatchPackage(folder, { diff, place }) {
  let program;
  try {
    program = require.resolve("patch-package/index.js", { paths: [root] });
  } catch {
    return (
      'patch-package is not installed. List it under "dependencies", and install again. ' +
      "To install one workspace with npm, add --include-workspace-root."
    );
  }
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "patcher-"));
  try {
    const link = path.resolve(scratch, place);
    fs.mkdirSync(path.dirname(link), { recursive: true });
    fs.symlinkSync(folder, link, "junction");
    fs.mkdirSync(path.join(scratch, "patches"));
    fs.copyFileSync(inProject(diff), path.join(scratch, "patches", path.basename(diff)));
    fs.writeFileSync(path.join(scratch, "package.json"), "{}");
    spawnSync(process.execPath, [program], { cwd: scratch, stdio: "inherit" });
  } finally {
    fs.rmSync(scratch, { recursive: true });
  }
}

// Returns what is wrong with this copy, if anything is.
function settle(folder) {
  const { name, version } = readJson(path.join(folder, "package.json")) ?? {};
  const releases = releasesOf(name);
  const isOwn = folder.startsWith(root + path.sep);
  if (!releases && !(isOwn && ledgerOf(folder).from_project.length)) return;
  const release = releases ? releases[version] : {};
  if (!release) return `${name} ${version} has no diff yet, so it is not patched. ${EXPORT}`;
  if (record.manager === "yarn") restoreLineEndings(folder, release);
  if (isAsExported(folder, release)) return;
  // patch-package cannot replace one diff with another, so the earlier one comes out first.
  // And once a diff is gone, pnpm goes back to a folder that patcher may have patched meanwhile.
  const canRedo = record.by_patch_package || (isOwn && !release.diff);
  if (canRedo && restoreOriginals(folder)) {
    const problem = release.diff && runPatchPackage(folder, release);
    if (problem) return problem;
    clearBuildCaches();
    if (isAsExported(folder, release)) return;
  }
  return (
    `${path.relative(root, folder)} is not patched as it was exported. ` +
    `Delete node_modules, and install again with ${record.manager}. If that fails too: ${EXPORT}`
  );
}

function clearBuildCaches() {
  for (const place of workspaces()) {
    for (const cache of BUILD_CACHES) {
      fs.rmSync(path.join(place, cache), { recursive: true, force: true });
    }
  }
}

// A manager that applies the diffs itself does not say when one has changed.
function clearBuildCachesOnce() {
  const stamp = inProject("node_modules/.cache/patcher-export");
  const now = hash(JSON.stringify(record.packages));
  if (read(stamp)?.toString() === now) return;
  clearBuildCaches();
  fs.mkdirSync(path.dirname(stamp), { recursive: true });
  fs.writeFileSync(stamp, now);
}

// npm runs no script when it has nothing to change. This gives its next command something.
function leaveMarkers() {
  for (const place of workspaces()) {
    replaceFile(path.join(place, "$MARKER_FOLDER/package.json"), $MARKER_MANIFEST);
  }
}

// The scripts of several workspaces can run at once.
function inTurn(work) {
  const lock = inProject("node_modules/.patcher-lock");
  const abandonedAfter = 120_000; // milliseconds: far more than patching any project takes
  fs.mkdirSync(path.dirname(lock), { recursive: true });
  for (;;) {
    try {
      fs.mkdirSync(lock);
      break;
    } catch (error) {
      if (error.code !== "EEXIST") throw error;
      const since = fs.statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
      if (Date.now() - since > abandonedAfter) fs.rmSync(lock, { recursive: true, force: true });
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
    }
  }
  try {
    return work();
  } finally {
    fs.rmSync(lock, { recursive: true, force: true });
  }
}

exports.run = () => {
  const problems = inTurn(() => {
    if (record.manager === "npm") leaveMarkers();
    clearBuildCachesOnce();
    return [...changedSources(), ...installedCopies().map(settle).filter(Boolean)];
  });
  for (const problem of new Set(problems)) console.error(`patcher: ${problem}`);
  if (problems.length && !isGitDependency) process.exitCode = 1;
};

function stopPnpm(problems) {
  const error = new Error([...new Set(problems)].map((each) => `patcher: ${each}`).join("\n"));
  throw Object.assign(error, { stack: error.message });
}

// `pnpm deploy` runs no script and resolves nothing, but it calls this.
function preResolution() {
  const problems = changedSources();
  if (problems.length && !isGitDependency) stopPnpm(problems);
}

// `pnpm add` runs no script afterwards, so it is stopped before it saves a version with no diff.
function afterAllResolved(lockfile) {
  const ids = Object.keys(lockfile.snapshots ?? lockfile.packages ?? {});
  const wanted = {};
  const problems = [];
  for (const id of ids) {
    const [, name, rest] = /^\/?(@?[^@]+)@([^(]+)/.exec(id) ?? [];
    if (!releasesOf(name)) continue;
    const version = lockfile.packages[id]?.version ?? rest;
    (wanted[name] ??= []).push(version);
    if (!releasesOf(name)[version]) {
      problems.push(`${name} ${version} has no diff yet. ${EXPORT} Then run this command again.`);
    }
  }
  // Our diffs need `allowUnusedPatches`. The project's own keep the error that it turns off.
  const isStrict = record.added.includes("allowUnusedPatches");
  for (const [key, patch] of Object.entries(lockfile.patchedDependencies ?? {})) {
    const isUsed = ids.some((id) => id.includes(`patch_hash=${patch.hash ?? patch}`));
    if (isStrict && !isUsed && !releasesOf(/^@?[^@]+/.exec(key)[0])) {
      problems.push(`The diff for ${key} applies to no package. Update it, or remove it.`);
    }
  }
  const note = inProject("node_modules/.patcher-wanted.json"); // for `patcher export`
  fs.rmSync(note, { force: true });
  if (!problems.length) return lockfile;
  fs.mkdirSync(path.dirname(note), { recursive: true });
  fs.writeFileSync(note, JSON.stringify(wanted));
  stopPnpm(problems);
}

exports.hooks = { preResolution, afterAllResolved };

exports.addTo = (pnpmfile) => {
  const hooks = { ...pnpmfile.hooks };
  for (const [name, ours] of Object.entries(exports.hooks)) {
    const theirs = hooks[name] ?? ((value) => value);
    hooks[name] = async (...values) => ours(await theirs(...values));
  }
  pnpmfile.hooks = hooks;
};
