export function defaults() {
  return {
    retries: 5,
    timeout: 500,
  };
}
