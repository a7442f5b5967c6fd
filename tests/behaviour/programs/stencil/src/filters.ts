type Filter = (text: string, argument?: string) => string;

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
const ELLIPSIS = "...";

export function escapeHtml(text: string): string {
  return text.replace(/[&<>]/g, (character) => ENTITIES[character]);
}

function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

function truncate(text: string, width = "8"): string {
  const limit = parseInt(width, 10);
  if (text.length <= limit) return text;
  return text.slice(0, limit - ELLIPSIS.length).trimEnd() + ELLIPSIS;
}

export const filters: Record<string, Filter> = {
  upper: (text) => text.toUpperCase(),
  title: (text) => text.split(" ").map(capitalize).join(" "),
  default: (text, fallback = "n/a") => text || fallback,
  truncate,
};

filters.shout = function (text) {
  return filters.upper(text) + "!";
};
