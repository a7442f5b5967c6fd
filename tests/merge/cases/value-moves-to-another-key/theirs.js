export function defaults() {
  return {
    retries: 3,
    timeoutSeconds: 500,
  };
}
