import type { Outcome } from "./queue.js";

const NAME_WIDTH = 8;

function formatRow({ name, status, elapsed }: Outcome): string {
  const time = elapsed >= 1000 ? `${(elapsed / 1000).toFixed(1)}s` : `${elapsed}ms`;
  return `${name.padEnd(NAME_WIDTH, ".")} ${status} in ${time}`;
}

export default function summarize(outcomes: Outcome[]): string[] {
  const failed = outcomes.filter((outcome) => outcome.status !== "done").length;
  const rows = outcomes.map(formatRow);
  rows.push(failed ? `${failed} of ${outcomes.length} jobs failed` : "all jobs succeeded");
  return rows;
}
