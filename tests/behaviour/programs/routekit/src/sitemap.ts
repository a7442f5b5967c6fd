import { SAFE_METHODS } from "./limits.js";
import { trimSlashes } from "./text.js";

const XML_HEADER = "<urlset>";

export function renderSitemap(routes: { method: string; pattern: string }[], origin: string) {
  const lines = [XML_HEADER];
  for (const route of routes) {
    if (!SAFE_METHODS.includes(route.method) || /[:*]/.test(route.pattern)) continue;
    lines.push(`<loc>${origin}/${trimSlashes(route.pattern)}</loc>`);
  }
  lines.push("</urlset>");
  return lines.join("");
}
