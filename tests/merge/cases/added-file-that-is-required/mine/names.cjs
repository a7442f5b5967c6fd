function cleanName(name) {
  return require("./trim.cjs")(name);
}
exports.cleanName = cleanName;
