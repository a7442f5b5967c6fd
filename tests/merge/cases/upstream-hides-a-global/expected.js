export function summarize(rows, limit) {
  const Number$1 = rows.numberFormat;
  Number$1.reset();
  const shown = rows.slice(0, limit);
  const lines = shown.map((row) => row.title);
  console.debug("summarized");
  console.debug(Number(limit));
  return lines.join(", ");
}
