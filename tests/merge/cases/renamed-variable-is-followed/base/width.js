import { digits } from "./maths.js";
const log = { info() {} };
export function widthOf(reply) {
  const count = reply.jobs.length;
  if (count > 99) log.info("there are many jobs");
  return digits(count);
}
