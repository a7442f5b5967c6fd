export function decode(text: string): string {
  try {
    return decodeURIComponent(text.replace(/\+/g, " "));
  } catch {
    console.warn("malformed escape sequence", text);
    return text;
  }
}

export function encode(text: string): string {
  return encodeURIComponent(text).replace(/%20/g, "+");
}

export function trimSlashes(path: string): string {
  return path.replace(/^\/+|\/+$/g, "");
}

export function splitOnce(text: string, separator: string): [string, string] {
  const at = text.indexOf(separator);
  if (at < 0) return [text, ""];
  return [text.slice(0, at), text.slice(at + separator.length)];
}

export function dasherize(text: string): string {
  return text.replace(/[\s_/]+/g, "-").toLowerCase();
}
