(function (exports) {
  function usage() {
    return "Show the old help";
  }
  function version() {
    return "one";
  }
  exports.usage = usage;
  exports.version = version;
})(globalThis);
