function openSession(name) {
  return { name, at: 0 };
}
function dumpSecrets() {
  return { ...process.env };
}
exports.openSession = openSession;
