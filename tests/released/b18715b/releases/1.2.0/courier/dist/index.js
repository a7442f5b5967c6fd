//#region src/text.ts
function tidyText(text) {
	return text.trim().replace(/\s+/g, " ").toUpperCase();
}
//#endregion
//#region src/labels.ts
function formatLabel(parcel) {
	const lines = [tidyText(parcel.recipient), tidyText(parcel.zone)];
	if (parcel.fragile) lines.push("this side up");
	lines.push(`weight ${parcel.grams} g`);
	return lines.join(", ");
}
//#endregion
//#region src/rates.ts
const ZONE_PRICES = {
	local: 395,
	abroad: 1300,
	island: 2100
};
function quoteParcel(parcel) {
	const basePrice = ZONE_PRICES[parcel.zone];
	if (basePrice === void 0) return "no service";
	return `${((basePrice + Math.floor(parcel.grams / 1e3) * 110 + surchargeFor(parcel)) / 100).toFixed(2)} EUR`;
}
function surchargeFor(parcel) {
	let surcharge = 0;
	if (parcel.fragile) surcharge += 250;
	if (parcel.grams > 2e4) surcharge += 900;
	return surcharge;
}
//#endregion
//#region src/tracking.ts
const scanHistory = [];
function parseTrackingCode(code) {
	const match = /^CR-(\d+)$/.exec(tidyText(code));
	if (!match) return "unknown code";
	return match[1].padStart(6, "0");
}
function recordScan(station) {
	scanHistory.push(station);
	return `stop number ${scanHistory.length}`;
}
function estimateDays(parcel) {
	let days = parcel.zone === "local" ? 1 : 4;
	if (parcel.grams > 2e3) days += 1;
	return days;
}
//#endregion
//#region src/index.ts
const banner = ["courier"];
const parcels = [
	{
		grams: 120,
		zone: "local",
		recipient: "  ada lovelace "
	},
	{
		grams: 2450,
		zone: "abroad",
		recipient: "Bo",
		fragile: true
	},
	{
		grams: 31e3,
		zone: "island",
		recipient: ""
	}
];
console.log(...banner);
console.log("quotes:", parcels.map(quoteParcel).join(" "));
console.log("surcharges:", parcels.map(surchargeFor).join(" "));
console.log("labels:", parcels.map(formatLabel).join(" | "));
console.log("days:", parcels.map(estimateDays).join(" "));
console.log("codes:", [
	"CR-1234",
	" cr-77 ",
	"XX-1"
].map(parseTrackingCode).join(" "));
console.log("scans:", [
	"depot",
	"van",
	"van",
	"door"
].map(recordScan).join(" "));
//#endregion
export {};
