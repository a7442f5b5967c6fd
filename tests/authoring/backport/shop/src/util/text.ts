export function pad(text: string): string {
  return text.padStart(2, "0");
}

export function normalize(text: string): string {
  return text.trim().toLowerCase();
}
