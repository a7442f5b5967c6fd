export function summarize(rows, limit) {
  const visible = rows.slice(0, limit);
  const lines = visible.map((row) => row.title);
  console.debug("summarized");
  return lines.join(", ");
}
