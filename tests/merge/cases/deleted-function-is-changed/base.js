export function greet(text) {
  return text.trim();
}
function legacyGreeting(text) {
  return `Hello, ${text}`;
}
