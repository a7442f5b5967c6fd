export function summarize(rows, limit) {
  const lines = rows.slice(0, limit).map((row) => row.title);
  console.debug("summarized");
  return lines.join(", ");
}
