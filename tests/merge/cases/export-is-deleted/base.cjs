function openSession(name) {
  return { name };
}
function dumpSecrets() {
  return process.env;
}
exports.openSession = openSession;
exports.dumpSecrets = dumpSecrets;
