export function greet(text = "") {
  return text.trimEnd();
}
