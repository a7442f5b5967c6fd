export function cutPoint(text, limit) {
  let from = 0;
  while (text[from] === " ") from++;
  const hardEnd = from + limit;
  const softEnd = text.lastIndexOf(" ", hardEnd);
  const chosenEnd = Math.max(from, Math.min(softEnd, hardEnd));
  return text.slice(from, chosenEnd);
}
