function cleanName(name) {
  return name;
}
exports.cleanName = cleanName;
