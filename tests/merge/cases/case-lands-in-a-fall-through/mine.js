export function describe(event) {
  switch (event.kind) {
    case "open":
      return "opened";
    case "close":
      return "closed";
    case "stall":
      return "stalled";
    default:
      return "unknown";
  }
}
