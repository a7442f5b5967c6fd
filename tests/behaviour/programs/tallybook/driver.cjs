const line = (sku, price, quantity, tax) => ({ sku, price, quantity, tax });
const ORDERS = [
  { lines: [] },
  { lines: [line("pen", 199, 1)], coupon: "welcome" },
  { lines: [line("pen", 199, 10), line("book", 1505, 2, "reduced")] },
  { lines: [line("pen", 199, 9), line("stamp", 85, 99, "exempt")], customer: { tier: "silver" } },
  { lines: [line("desk", 129999, 1)], coupon: "SPRING", customer: { tier: "gold" } },
  { lines: [line("lamp", 3333, 1, "luxury"), line("bulb", 333, 3)], coupon: "spring", customer: {} },
  { lines: [line("mat", 4999, 1)], coupon: "unknown" },
  { lines: [line("rug", 10000, 1)], coupon: "welcome", customer: { tier: "silver" } },
  { lines: [line("", 1, 1)] },
  { lines: [line("pen", 199, 0)] },
  { lines: [line("pen", 199, 100)] },
];
const SETTINGS = [
  {},
  { rounding: "down", currency: "USD", shipping: { flat: 700 } },
  { rounding: "up", paymentDays: 7, shipping: { freeFrom: 2000 } },
  { colour: "red" },
];

module.exports = async (api, { attempt, effect }) => {
  for (const amount of [0, 5, -1999, 123456789, 1.5]) {
    for (const code of [undefined, "USD", "JPY", "CHF"]) {
      await attempt(`format ${amount} ${code}`, () => api.money.format(amount, code));
    }
    for (const ways of [1, 3]) await attempt(`split ${amount}`, () => api.money.split(amount, ways));
  }
  for (const settings of SETTINGS) {
    await attempt("configure", () => api.configure(settings));
    await attempt("round", () => [1.4, 1.5, -1.5].map((amount) => api.money.round(amount)));
    for (const order of ORDERS) {
      await attempt("quote", () => api.invoices.quote(order));
      await attempt("issue", () => api.invoices.issue(order, 100));
    }
  }
  for (const total of [900, 90000]) {
    for (const day of [9, 10, 11, 23, 24]) {
      await attempt(`remind on ${day}`, () => api.invoices.remind({ number: "N1", total, due: 10 }, day));
    }
  }
  for (const name of ["staff", "bulk"]) {
    await attempt("register", () => api.discounts.register(name, effect(name, (_, sum) => sum - 1)));
    await attempt("quote", () => api.invoices.quote(ORDERS[2]));
  }
  await attempt("state", () => [api.discounts.names(), api.invoices.issued]);
};
