export function deliverFinalReply(queue, reply) {
  if (queue.isLocal) {
    queue.openSession(reply.sessionKey);
    queue.announce(reply.text, "final");
  } else {
    if (queue.isMirrored) {
      queue.openSession(reply.sessionKey);
      queue.announce(reply.text, "final", reply.mirror);
      queue.record(reply.sessionKey, reply.mirror.target, reply.mirror.startedAt);
    }
  }
}
