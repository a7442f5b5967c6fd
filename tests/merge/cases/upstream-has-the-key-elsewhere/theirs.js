export function defaults() {
  return {
    verifyPeer: true,
    retries: 3,
    timeout: 500,
  };
}
