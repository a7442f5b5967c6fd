export function planNext(job, now) {
  job.startedAt = now;
  job.nextAt = now + (job.periodMs ?? 0);
  return job;
}
