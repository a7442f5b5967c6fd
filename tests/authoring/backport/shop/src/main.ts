import { Basket } from "./basket.js";
import { formatPrice, parseQuantity } from "./format.js";
import { discountFor, shippingFor } from "./pricing.js";
import { describeStock, reserve } from "./stock.js";
import { hasReceipt, readReceipt } from "./receipts.js";

export async function report(): Promise<string> {
  const basket = new Basket();
  basket.add({ name: "tea", cents: 450, quantity: parseQuantity(" 3 ") });
  basket.add({ name: "cup", cents: 1299, quantity: parseQuantity("-2") });
  const lines = [
    formatPrice(basket.total()),
    [10, 4500, 9000].map(shippingFor).join(),
    ["spring", "STAFF", "none"].map(discountFor).join(),
    [reserve("tea"), reserve("tea"), reserve("cup"), describeStock()].join(),
    String(hasReceipt("/no/such/receipt")),
    await readReceipt("/no/such/receipt"),
  ];
  const { invoice } = await import("./invoice.js");
  return [...lines, await invoice(basket.total())].join("\n");
}

report().then(console.log);
