export function defaults() {
  return {
    verifyPeer: false,
    retries: 3,
    timeout: 500,
  };
}
