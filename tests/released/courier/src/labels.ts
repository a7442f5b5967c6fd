import type { Parcel } from "./rates.js";
import { tidyText } from "./text.js";

export function formatLabel(parcel: Parcel): string {
  const lines = [tidyText(parcel.recipient), tidyText(parcel.zone)];
  if (parcel.fragile) lines.push("handle with care");
  lines.push(`weight ${parcel.grams} g`);
  return lines.join(", ");
}
