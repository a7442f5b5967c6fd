import { FREE_SHIPPING_CENTS } from "./limits.js";

const DISCOUNTS: Record<string, number> = { spring: 10, staff: 25 };

export function shippingFor(cents: number): string {
  if (cents >= FREE_SHIPPING_CENTS) {
    return "free shipping";
  }
  return "standard shipping";
}

export function discountFor(code: string): string {
  const percent = DISCOUNTS[code];
  return percent === undefined ? "no discount" : `${percent} percent off`;
}
