function cleanName(name) {
  console.debug("cleaning");
  return require("./trim.cjs")(name);
}
exports.cleanName = cleanName;
