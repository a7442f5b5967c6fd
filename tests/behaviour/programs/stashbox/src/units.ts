import { CacheError } from "./errors.js";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
const UNITS: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE };
const POINTER_BYTES = 8;

export function parseDuration(input: string | number): number {
  if (typeof input === "number") return Math.max(0, input);
  const match = /^(\d+)\s*(ms|s|m)$/i.exec(input.trim());
  if (!match) {
    throw new CacheError("E_DURATION", `cannot read the duration "${input}"`);
  }
  const [, amount, unit] = match;
  return Number(amount) * UNITS[unit.toLowerCase()];
}

export function sizeOf(value: unknown): number {
  switch (typeof value) {
    case "string":
      return value.length * 2;
    case "undefined":
    case "boolean":
      return 1;
    case "object":
      if (value === null) return 1;
      return Object.values(value).reduce((sum, inner) => sum + sizeOf(inner), POINTER_BYTES);
    default:
      return POINTER_BYTES;
  }
}

export function percent(part: number, whole: number): number {
  return whole === 0 ? 0 : Math.round((part / whole) * 100);
}

export function clamp(value: number, limit: number): number {
  return Math.min(Math.max(value, 1), limit);
}
