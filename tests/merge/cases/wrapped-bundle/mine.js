(function (exports) {
  function usage() {
    return "Show the new help";
  }
  function version() {
    return "one";
  }
  exports.usage = usage;
  exports.version = version;
})(globalThis);
