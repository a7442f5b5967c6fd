import { splitOnce } from "./text.js";

function readPreference(entry: string) {
  const [type, quality] = splitOnce(entry.trim(), ";q=");
  return { type, weight: quality ? Math.min(Number(quality), 1) : 1 };
}

export default function negotiate(header: string, offered: string[]): string {
  const wanted = header.split(",").map(readPreference);
  wanted.sort((left, right) => right.weight - left.weight);
  let chosen = "application/octet-stream";
  search: for (const { type, weight } of wanted) {
    if (weight <= 0) break;
    for (const offer of offered) {
      if (type === offer || (type.endsWith("/*") && offer.startsWith(type.slice(0, -1)))) {
        chosen = offer;
        break search;
      }
    }
  }
  return chosen;
}
