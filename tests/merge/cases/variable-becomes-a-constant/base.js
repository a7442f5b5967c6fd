export function summarize(rows, limit) {
  const shown = rows.slice(0, limit);
  let lines = shown.map((row) => row.title);
  console.debug("summarized");
  return lines.join(", ");
}
