import money from "./money.js";
import { register } from "./rules.js";

const BULK_QUANTITY = 10;
const COUPONS: Record<string, number> = { WELCOME: 500, SPRING: 1250 };

register("coupon", ({ coupon = "" }) => COUPONS[coupon.toUpperCase()] || 0);

register("bulk", function (order) {
  let saved = 0;
  for (const line of order.lines) {
    if (line.quantity >= BULK_QUANTITY) saved += line.price;
  }
  return saved;
});

for (const [tier, percent] of Object.entries({ silver: 5, gold: 12 })) {
  register(`${tier} customer`, (order, subtotal) => {
    return order.customer?.tier === tier ? money.share(subtotal, percent) : 0;
  });
}
