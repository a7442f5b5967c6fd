import { createLogger, messageOf } from "./log.js";

export type Clock = { now(): number; sleep(ms: number): Promise<void> };
type Policy = { attempts?: number; onRetry?(attempt: number, delay: number): void };

const log = createLogger("retry");
const BASE_DELAY_MS = 250;
const MAX_DELAY_MS = 3000;
const TRANSIENT_CODES = new Set(["ECONNRESET", "ETIMEDOUT", "EAI_AGAIN"]);

function isTransient(error: any): boolean {
  const status = error?.response?.status;
  if (status === 429 || status >= 500) return true;
  return TRANSIENT_CODES.has(error?.code);
}

export function backoffDelay(attempt: number, factor = 2): number {
  const delay = BASE_DELAY_MS * factor ** (attempt - 1);
  return Math.min(Math.floor(delay), MAX_DELAY_MS);
}

export async function withRetry<T>(
  task: (attempt: number) => Promise<T>,
  clock: Clock,
  policy: Policy = {},
): Promise<T> {
  const { attempts = 3, onRetry } = policy;
  for (let attempt = 1; ; attempt++) {
    try {
      return await task(attempt);
    } catch (error: any) {
      if (attempt >= attempts || !isTransient(error)) {
        log.warn("giving up", { attempt, cause: messageOf(error) });
        throw error;
      }
      const delay = error.response?.retryAfter ?? backoffDelay(attempt);
      log.debug("will try again", { attempt, delay });
      onRetry?.(attempt, delay);
      await clock.sleep(delay);
    }
  }
}
