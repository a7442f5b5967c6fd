export function summarize(rows, limit) {
  const lines = rows.map((row) => row.title);
  console.debug("summarized");
  return lines.join(", ");
}
