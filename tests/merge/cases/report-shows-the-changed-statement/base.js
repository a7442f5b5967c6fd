export function cutPoint(text, limit) {
  let from = 0;
  while (text[from] === " ") from++;
  const hardEnd = from + limit;
  const softEnd = text.lastIndexOf(" ", hardEnd);
  const chosenEnd = softEnd > from ? softEnd : hardEnd;
  return text.slice(from, chosenEnd);
}
