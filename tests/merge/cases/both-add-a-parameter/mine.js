export function summarize(rows, limit, gap) {
  const shown = rows.slice(0, limit);
  const lines = shown.map((row) => row.title);
  console.debug("summarized");
  return lines.join(gap);
}
