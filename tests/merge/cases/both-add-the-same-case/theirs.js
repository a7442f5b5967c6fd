export function describe(event) {
  switch (event.kind) {
    case "stall":
      return "stuck";
    case "open":
      return "opened";
    case "close":
      return "closed";
    default:
      return "unknown";
  }
}
