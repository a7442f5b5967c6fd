import type { Parcel } from "./rates.js";

const scanHistory: string[] = [];

export function parseTrackingCode(code: string): string {
  const match = /^CR-(\d+)$/.exec(code);
  if (!match) return "unknown code";
  return match[1].padStart(6, "0");
}

export function recordScan(station: string): string {
  scanHistory.push(station);
  return `scan number ${scanHistory.length}`;
}

export function estimateDays(parcel: Parcel): number {
  let days = parcel.zone === "local" ? 1 : 4;
  if (parcel.grams > 2000) days += 1;
  return days;
}
