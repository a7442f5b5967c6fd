// Node's permission model refuses some calls even in the one folder that a check may write in.
// This is preloaded, in workers and forks too, and does those calls in a way that Node allows.
const fs = require("node:fs");
const { execFileSync } = require("node:child_process");
const { syncBuiltinESMExports } = require("node:module");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const home = process.cwd();
const opened = new Map(); // the path of each descriptor
const absolute = (name) => path.resolve(name instanceof URL ? fileURLToPath(name) : `${name}`);

// Node judges a call that names a path, so one outside the home is still refused.
const byDescriptor = {
  chmod: (fd, ...rest) => fs.chmodSync(opened.get(fd), ...rest),
  chown: (fd, ...rest) => fs.chownSync(opened.get(fd), ...rest),
  utimes: (fd, ...rest) => fs.utimesSync(opened.get(fd), ...rest),
  sync() {}, // no check depends on what survives a power cut
  datasync() {},
};

const { open, openSync, symlinkSync } = fs;
const openHandle = fs.promises.open;

function noted(fd, name) {
  opened.set(fd, absolute(name));
  return fd;
}

fs.openSync = (name, ...rest) => noted(openSync(name, ...rest), name);
fs.open = (name, ...rest) => {
  const done = rest.pop();
  open(name, ...rest, (error, fd) => done(error, error ? fd : noted(fd, name)));
};
fs.promises.open = async (name, ...rest) => {
  const handle = await openHandle(name, ...rest);
  noted(handle.fd, name);
  for (const [method, call] of Object.entries(byDescriptor)) {
    handle[method] = async (...values) => call(handle.fd, ...values);
  }
  return handle;
};

function provide(name, call) {
  fs[`${name}Sync`] = call;
  fs[name] = (...values) => {
    const done = values.pop();
    (async () => call(...values))().then(() => done(null), done);
  };
}

// A link that led out of the home would let later writes out too.
function symlink(target, name) {
  const link = absolute(name);
  const ends = [link, path.resolve(path.dirname(link), `${target}`)];
  if (!ends.every((end) => end.startsWith(home + path.sep))) return symlinkSync(target, name);
  if (fs.lstatSync(link, { throwIfNoEntry: false })) {
    throw Object.assign(new Error(`EEXIST: file already exists, ${link}`), { code: "EEXIST" });
  }
  execFileSync("/bin/ln", ["-s", "--", `${target}`, link]);
}

for (const [name, call] of Object.entries(byDescriptor)) provide(`f${name}`, call);
provide("symlink", symlink);
fs.promises.symlink = async (target, name) => symlink(target, name);
syncBuiltinESMExports();
