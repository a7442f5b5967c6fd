export function greet(text) {
  text ??= "";
  return text.trim();
}
