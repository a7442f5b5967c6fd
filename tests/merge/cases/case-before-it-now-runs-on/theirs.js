export function describe(event) {
  switch (event.kind) {
    case "open":
      return "opened";
    case "close":
      console.debug("closed");
    default:
      return "unknown";
  }
}
