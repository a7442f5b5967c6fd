import { formatPrice } from "./format.js";

export async function invoice(cents: number): Promise<string> {
  return `Invoice over ${formatPrice(cents)}`;
}
