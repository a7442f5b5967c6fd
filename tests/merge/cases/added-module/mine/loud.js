export function loud(text) {
  return text.toUpperCase();
}
