import { MAX_QUANTITY, TAX_RATES, config } from "./config.js";
import money from "./money.js";
import { bestDiscount, type Line, type Order } from "./rules.js";

const NUMBER_PREFIX = "INV-";
let lastNumber = 1000;

function validate(line: Line): void {
  if (!line.sku) throw new TypeError("Each line needs a SKU");
  if (line.quantity < 1 || line.quantity > MAX_QUANTITY) {
    throw new RangeError(`Cannot sell ${line.quantity} of ${line.sku}`);
  }
}

const lineTotal = (line: Line): number => line.price * line.quantity;

function shippingFor(subtotal: number): number {
  const { flat, freeFrom } = config.shipping;
  return subtotal === 0 || subtotal >= freeFrom ? 0 : flat;
}

function taxFor(lines: Line[]): number {
  let tax = 0;
  for (const line of lines) {
    const rate = TAX_RATES[line.tax ?? "standard"];
    if (rate === undefined) {
      console.warn("unknown tax class", line.tax);
      continue;
    }
    tax += money.share(lineTotal(line), rate);
  }
  return tax;
}

export const invoices = {
  issued: [] as string[],

  quote(order: Order) {
    order.lines.forEach(validate);
    const subtotal = order.lines.reduce((sum, line) => sum + lineTotal(line), 0);
    const discount = bestDiscount(order, subtotal);
    const shipping = shippingFor(subtotal - discount.amount);
    const tax = taxFor(order.lines);
    return { subtotal, discount, shipping, tax, total: subtotal - discount.amount + shipping + tax };
  },

  issue(order: Order, day: number) {
    const { total } = this.quote(order);
    lastNumber += 1;
    const number = NUMBER_PREFIX + lastNumber;
    this.issued.push(number);
    console.info(`issued ${number}`, money.format(total));
    return { number, total, due: day + config.paymentDays };
  },

  remind: (invoice: { number: string; total: number; due: number }, day: number): string => {
    const late = day - invoice.due;
    if (late <= 0) {
      return `${invoice.number} is not due yet`;
    } else if (late < 14) {
      return `Please pay ${money.format(invoice.total)} for ${invoice.number}`;
    }
    const fee = Math.max(money.share(invoice.total, 2), 250);
    return `Final notice for ${invoice.number}: a fee of ${money.format(fee)} applies`;
  },
};
