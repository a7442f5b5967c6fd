import { MAX_SEGMENTS } from "./limits.js";
import { decode, encode, trimSlashes } from "./text.js";

export interface Segment {
  kind: "literal" | "param" | "rest";
  name: string;
  optional?: boolean;
}

function normalize(path: string): string[] {
  const trimmed = trimSlashes(path);
  return trimmed === "" ? [] : trimmed.split("/");
}

function readSegment(part: string): Segment {
  switch (part[0]) {
    case ":": {
      const optional = part.endsWith("?");
      return { kind: "param", name: part.slice(1, optional ? -1 : undefined), optional };
    }
    case "*":
      return { kind: "rest", name: part.slice(1) || "wildcard" };
    default:
      return { kind: "literal", name: part.toLowerCase() };
  }
}

export function compilePattern(pattern: string): Segment[] {
  const parts = normalize(pattern);
  if (parts.length > MAX_SEGMENTS) {
    throw new RangeError(`Pattern ${pattern} has more than ${MAX_SEGMENTS} segments`);
  }
  return parts.map(readSegment);
}

export function matchPath(segments: Segment[], path: string): Record<string, string> | null {
  const parts = normalize(path);
  const params: Record<string, string> = {};
  let index = 0;
  for (const { kind, name, optional } of segments) {
    const part = parts[index];
    if (kind === "rest") {
      params[name] = parts.slice(index).map(decode).join("/");
      return params;
    }
    if (part === undefined) {
      if (optional) continue;
      return null;
    }
    if (kind === "param") params[name] = decode(part);
    else if (part.toLowerCase() !== name) return null;
    index += 1;
  }
  return index === parts.length ? params : null;
}

export function buildPath(pattern: string, params: Record<string, string> = {}): string {
  let path = "";
  for (const segment of compilePattern(pattern)) {
    const value = segment.kind === "literal" ? segment.name : params[segment.name];
    if (value !== undefined) {
      path += `/${encode(value)}`;
    } else if (!segment.optional) {
      throw new TypeError(`Missing parameter "${segment.name}"`);
    }
  }
  return path || "/";
}
