export function greet(text) {
  return legacyGreeting(text.trim());
}
function legacyGreeting(text) {
  return `Hello, ${text}`;
}
