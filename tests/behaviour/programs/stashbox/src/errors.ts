export enum Reason {
  Expired = "expired",
  Evicted = "evicted",
  Deleted = "deleted",
}

export class CacheError extends Error {
  name = "CacheError";
  retryable = false;
  code: string;

  constructor(code: string, detail: string) {
    super(`[${code}] ${detail}`);
    this.code = code;
  }
}
