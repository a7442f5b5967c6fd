try {
	const effectiveSessionKey = params.outboundSession?.key ?? opts.sessionKey;
	const provider = result?.meta?.agentMeta?.provider;
	const replies = payloads ?? [];
	let unrecorded = Boolean(provider && isCliProvider(provider, cfg));
	if (!unrecorded && opts.lane === "subagent") {
		// An embedded provider records its own reply, but not the text of its error.
		unrecorded = replies.length > 0 && replies.every((reply) => reply.isError);
		if (!provider && !unrecorded) {
			// ACP names no provider, and only some releases record its turn.
			const { readFile } = await import("node:fs/promises");
			const lines = await readFile(params.sessionEntry?.sessionFile, "utf8").catch(() => "");
			const last = JSON.parse(lines.trimEnd().split("\n").pop() || "{}").message;
			unrecorded = last?.role !== "assistant" || last.model === "delivery-mirror";
		}
	}
	if (unrecorded && effectiveSessionKey) {
		const agentId = resolveAgentIdFromSessionKey(effectiveSessionKey);
		const text = replies.map((reply) => reply.text).filter(Boolean).join("\n\n").trim();
		const mirrored = await appendAssistantMessageToSessionTranscript({
			agentId,
			sessionKey: effectiveSessionKey,
			storePath: resolveStorePath(cfg.session?.store, { agentId }),
			text: text || "(The run ended with no output.)"
		});
		if (!mirrored.ok) throw new Error(mirrored.reason);
		getChildLogger({ subsystem: "cli-transcript" }).info(`[cli-transcript] mirrored output to ${effectiveSessionKey} (${text.length} characters)`);
	}
} catch (error) {
	try {
		getChildLogger({ subsystem: "cli-transcript" }).warn(`[cli-transcript] mirror failed for ${params.outboundSession?.key ?? opts.sessionKey}: ${error?.message ?? error}`);
	} catch {}
}
