(function (exports) {
  function banner() {}
  function usage() {
    return "Show the old help";
  }
  function version() {
    return "two";
  }
  exports.usage = usage;
  exports.version = version;
})(globalThis);
