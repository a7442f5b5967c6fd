import { digits } from "./maths.js";
const jobLog = { info() {} };
export function widthOf(reply) {
  const count = reply.jobs.length;
  if (count > 99) jobLog.info("there are many jobs");
  return digits(count);
}
