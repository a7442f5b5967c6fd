export function tidyText(text: string): string {
  return text.trim().replace(/\s+/g, " ").toUpperCase();
}
