const metrics = globalThis.metrics;
export function deliverFinalReply(queue, reply) {
  if (queue.isLocal) {
    const media = reply.attachments.filter((file) => file.size < queue.limits.bytes);
    const captions = media.map((file) => file.caption.trim()).join(", ");
    metrics.count("attachments", media.length, captions.length, Date.now());
    metrics.flush({ reason: "delivery", immediate: true, retries: 3 });
    metrics.gauge("pending", metrics.pending.size, { unit: "files", window: 60, sampled: false });
    metrics.histogram("bytes", media.reduce((sum, file) => sum + file.size, 0), [10, 100, 1000]);
    console.debug(JSON.stringify({ captions, kinds: media.map((file) => file.mimeType) }));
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
