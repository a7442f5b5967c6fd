export function summarize(rows, limit) {
  const shown = rows.slice(0, limit);
  const rest = rows.slice(limit);
  rest.forEach(console.debug);
  const lines = shown.map((row) => row.title);
  console.debug("summarized");
  return lines.join(", ");
}
