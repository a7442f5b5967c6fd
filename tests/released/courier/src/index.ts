import { formatLabel } from "./labels.js";
import { quoteParcel, surchargeFor } from "./rates.js";
import { estimateDays, parseTrackingCode, recordScan } from "./tracking.js";

const parcels = [
  { grams: 120, zone: "local", recipient: "  ada lovelace " },
  { grams: 2450, zone: "abroad", recipient: "Bo", fragile: true },
  { grams: 31000, zone: "island", recipient: "" },
];

console.log("quotes:", parcels.map(quoteParcel).join(" "));
console.log("surcharges:", parcels.map(surchargeFor).join(" "));
console.log("labels:", parcels.map(formatLabel).join(" | "));
console.log("days:", parcels.map(estimateDays).join(" "));
console.log("codes:", ["CR-1234", " cr-77 ", "XX-1"].map(parseTrackingCode).join(" "));
console.log("scans:", ["depot", "van", "van", "door"].map(recordScan).join(" "));
