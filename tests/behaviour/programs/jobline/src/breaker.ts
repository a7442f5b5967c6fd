import { createLogger } from "./log.js";
import type { Clock } from "./retry.js";

const log = createLogger("breaker");
const COOL_DOWN_MS = 5000;

export function createBreaker(clock: Clock, tolerance = 2) {
  let state = "closed";
  let failures = 0;
  let openedAt = 0;

  const moveTo = (next: string) => {
    if (state === next) return;
    log.info(`circuit is ${next}`, { failures });
    state = next;
  };

  return async function guard<T>(task: () => Promise<T>): Promise<T> {
    if (state === "open") {
      const waited = clock.now() - openedAt;
      if (waited < COOL_DOWN_MS) {
        throw new Error(`Circuit is open for another ${COOL_DOWN_MS - waited} ms`);
      }
      moveTo("half-open");
    }
    try {
      const result = await task();
      failures = 0;
      moveTo("closed");
      return result;
    } catch (error) {
      failures += 1;
      if (state === "half-open" || failures > tolerance) {
        openedAt = clock.now();
        moveTo("open");
      }
      throw error;
    }
  };
}
