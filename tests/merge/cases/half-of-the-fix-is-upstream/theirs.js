export function defaults() {
  return {
    retries: 4,
    timeout: 500,
  };
}
