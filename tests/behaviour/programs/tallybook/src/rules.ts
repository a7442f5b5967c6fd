export type Line = { sku: string; price: number; quantity: number; tax?: string };
export type Order = { lines: Line[]; coupon?: string; customer?: { tier?: string } };
type Rule = (order: Order, subtotal: number) => number;

const registry = new Map<string, Rule>();

export function register(name: string, rule: Rule): void {
  if (registry.has(name)) {
    console.warn("replacing the discount rule", name);
  }
  registry.set(name, rule);
  console.debug("registered", name);
}

export const names = () => Array.from(registry.keys());

export function bestDiscount(order: Order, subtotal: number) {
  let best = { name: "none", amount: 0 };
  registry.forEach((rule, name) => {
    const amount = Math.min(rule(order, subtotal), subtotal);
    if (amount > best.amount) best = { name, amount };
  });
  return best;
}

export function cheapest(lines: Line[]): number {
  return Math.min(...lines.map((line) => line.price));
}
