export const limits = [
  // In the order of the table.
  lowest,
  highest,
  fallback,
] as const;
