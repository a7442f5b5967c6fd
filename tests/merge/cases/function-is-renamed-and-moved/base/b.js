export function greet(text) {
  return text.trim();
}
