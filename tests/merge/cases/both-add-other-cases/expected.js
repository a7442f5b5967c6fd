export function describe(event) {
  switch (event.kind) {
    case "open":
      return "opened";
    case "close":
      return "closed";
    case "drain":
      return "drained";
    case "stall":
      return "stalled";
    default:
      return "unknown";
  }
}
