export function summarize(rows, limit, log) {
  const shown = rows.slice(0, limit);
  const lines = shown.map((row) => row.title);
  log("summarized");
  return lines.join(", ");
}
