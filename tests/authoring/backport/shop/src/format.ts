import { pad } from "./util/text.js";

export function formatPrice(cents: number): string {
  const whole = Math.floor(cents / 100);
  const rest = pad(String(Math.abs(cents % 100)));
  return `EUR ${whole}.${rest}`;
}

export const parseQuantity = (text: string): number => {
  const quantity = Number.parseInt(text.trim(), 10);
  if (Number.isNaN(quantity)) {
    throw new Error("not a quantity");
  }
  return quantity;
};
