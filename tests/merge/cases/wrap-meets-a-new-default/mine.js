export function planNext(job, now) {
  job.startedAt = now;
  job.nextAt = now + Math.round(job.periodMs * 1.1);
  return job;
}
