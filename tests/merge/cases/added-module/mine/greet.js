import { loud } from "./loud.js";
export function greet(text) {
  return loud(text.trim());
}
