import { loud } from "./loud.js";
export function greet(text) {
  text ??= "";
  return loud(text.trim());
}
