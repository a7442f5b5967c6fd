import * as limits from "./limits.js";
import * as text from "./text.js";

function normalize(key: string): string {
  return text.decode(key).trim().replace(/\[\]$/, "");
}

export function parseQuery(query: string, separator = "&"): Record<string, string[]> {
  const result: Record<string, string[]> = {};
  let keyCount = 0;
  for (const pair of query.split(separator)) {
    if (!pair) continue;
    const [rawKey, rawValue] = text.splitOnce(pair, "=");
    const key = normalize(rawKey);
    if (!(key in result) && ++keyCount > limits.MAX_QUERY_KEYS) {
      console.warn("too many query keys, dropping the rest", key);
      break;
    }
    (result[key] ??= []).push(text.decode(rawValue));
  }
  return result;
}

export function formatQuery(values: Record<string, unknown>): string {
  const pairs = Object.entries(values)
    .filter(([, value]) => value != null)
    .map(([key, value]) => `${text.encode(key)}=${text.encode(String(value))}`);
  pairs.sort();
  return pairs.length > 0 ? "?" + pairs.join("&") : "";
}
