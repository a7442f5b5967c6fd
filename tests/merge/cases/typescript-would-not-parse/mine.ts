export const limits = [
  // In the order of the table.
  lowest,
  highest,
  2 * highest,
  fallback,
] as const;
