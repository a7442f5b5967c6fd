// An ACP backend that always replies. Loaded with --import, it registers as a plugin would.
const registry = (globalThis[Symbol.for("openclaw.acpRuntimeRegistryState")] ??= {
  backendsById: new Map(),
});

registry.backendsById.set("stand-in", {
  id: "stand-in",
  runtime: {
    async ensureSession({ sessionKey }) {
      return { sessionKey, backend: "stand-in", runtimeSessionName: "stand-in" };
    },
    async *runTurn() {
      yield { type: "text_delta", text: process.env.STAND_IN_ACP_REPLY };
      yield { type: "done", stopReason: "end_turn" };
    },
    async cancel() {},
    async close() {},
  },
});
