import { config } from "./config.js";

const CURRENCIES: Record<string, { symbol: string; digits: number; suffix?: boolean }> = {
  EUR: { symbol: "EUR", digits: 2, suffix: true },
  USD: { symbol: "$", digits: 2 },
  JPY: { symbol: "Y", digits: 0 },
};

function group(digits: string): string {
  return digits.replace(/\B(?=(\d{3})+$)/g, ",");
}

function validate(amount: number): void {
  if (!Number.isInteger(amount)) {
    throw new RangeError(`An amount must be whole cents, not ${amount}`);
  }
}

export default {
  round(amount: number): number {
    switch (config.rounding) {
      case "down":
        return Math.floor(amount);
      case "up":
        return Math.ceil(amount);
      default:
        return Math.round(amount);
    }
  },

  share(amount: number, percent: number): number {
    return this.round((amount * percent) / 100);
  },

  split(amount: number, ways: number): number[] {
    validate(amount);
    const base = Math.floor(amount / ways);
    let remainder = amount - base * ways;
    const parts: number[] = [];
    for (let index = 0; index < ways; index++) {
      parts.push(remainder > 0 ? base + 1 : base);
      remainder--;
    }
    return parts;
  },

  format: function (amount: number, code: string = config.currency): string {
    validate(amount);
    const { symbol, digits, suffix } = CURRENCIES[code] ?? { symbol: code, digits: 2, suffix: true };
    const [whole, fraction] = (Math.abs(amount) / 10 ** digits).toFixed(digits).split(".");
    let text = group(whole);
    if (fraction) text += "." + fraction;
    text = suffix ? `${text} ${symbol}` : symbol + text;
    return amount < 0 ? `(${text})` : text;
  },
};
