(function (exports) {
  function banner() {}
  function usage() {
    return "Show the new help";
  }
  function version() {
    return "two";
  }
  exports.usage = usage;
  exports.version = version;
})(globalThis);
