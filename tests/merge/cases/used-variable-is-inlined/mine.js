export function summarize(rows, limit) {
  const shown = rows.slice(0, limit);
  const lines = shown.map((row) => row.title);
  console.debug("summarized");
  console.debug(shown.length);
  return lines.join(", ");
}
