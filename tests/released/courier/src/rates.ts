export type Parcel = { grams: number; zone: string; recipient: string; fragile?: boolean };

const ZONE_PRICES: Record<string, number> = { local: 395, abroad: 1250 };

export function quoteParcel(parcel: Parcel): string {
  const basePrice = ZONE_PRICES[parcel.zone];
  if (basePrice === undefined) return "no service";
  const kilos = Math.floor(parcel.grams / 1000);
  const total = basePrice + kilos * 110 + surchargeFor(parcel);
  return `${(total / 100).toFixed(2)} euros`;
}

export function surchargeFor(parcel: Parcel): number {
  let surcharge = 0;
  if (parcel.fragile) surcharge += 250;
  if (parcel.grams > 20000) surcharge += 900;
  return surcharge;
}
