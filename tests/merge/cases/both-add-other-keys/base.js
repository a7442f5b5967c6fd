export function defaults() {
  return {
    retries: 3,
    timeout: 500,
  };
}
