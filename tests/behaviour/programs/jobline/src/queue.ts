import { createLogger, messageOf } from "./log.js";
import { withRetry, type Clock } from "./retry.js";

type Job = { name: string; priority: number; run(attempt: number): Promise<unknown> };
export type Outcome = { name: string; status: string; elapsed: number; detail: unknown };

const log = createLogger("queue");
const MAX_WAITING = 5;
let nextId = 1;

const byPriority = (left: Job, right: Job) => right.priority - left.priority;

export default function createQueue(clock: Clock, { stopOnFailure = false, attempts = 2 } = {}) {
  const waiting: Job[] = [];
  const outcomes: Outcome[] = [];
  let draining = false;

  async function execute(job: Job): Promise<boolean> {
    const startedAt = clock.now();
    let status = "done";
    let detail: unknown;
    try {
      detail = await withRetry(job.run, clock, { attempts });
    } catch (error) {
      status = "failed";
      detail = messageOf(error);
    }
    outcomes.push({ name: job.name, status, elapsed: clock.now() - startedAt, detail });
    return status === "done";
  }

  return {
    push(run: Job["run"], { name = `job-${nextId++}`, priority = 0 } = {}) {
      if (waiting.length >= MAX_WAITING) {
        log.warn("queue is full", { name });
        return null;
      }
      waiting.push({ name, priority, run });
      waiting.sort(byPriority);
      return name;
    },

    async drain() {
      if (draining) throw new Error("The queue is already draining");
      draining = true;
      try {
        while (waiting.length > 0) {
          const succeeded = await execute(waiting.shift()!);
          if (!succeeded && stopOnFailure) break;
        }
        return outcomes;
      } finally {
        draining = false;
        log.info("drained", { left: waiting.length });
      }
    },

    async report() {
      const { default: summarize } = await import("./report.js");
      return summarize(outcomes);
    },
  };
}
