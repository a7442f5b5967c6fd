export const config = {
  currency: "EUR",
  rounding: "half-up",
  paymentDays: 30,
  shipping: { flat: 495, freeFrom: 5000 },
};

export const TAX_RATES: Record<string, number> = { standard: 19, reduced: 7, exempt: 0 };
export const MAX_QUANTITY = 99;

export function configure(changes: Partial<typeof config>) {
  const { shipping, ...others } = changes;
  for (const key of Object.keys(others)) {
    if (!(key in config)) throw new TypeError(`Unknown setting "${key}"`);
  }
  Object.assign(config, others);
  if (shipping) {
    config.shipping = { ...config.shipping, ...shipping };
  }
  return config;
}
