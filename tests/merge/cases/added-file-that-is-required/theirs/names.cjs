function cleanName(name) {
  console.debug("cleaning");
  return name;
}
exports.cleanName = cleanName;
