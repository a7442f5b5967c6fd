try {
	if (sessionKey && isCliProvider(provider, cfg)) {
		const agentId = resolveAgentIdFromSessionKey(sessionKey);
		const cause = String($ERROR?.message ?? $ERROR).trim().slice(0, 500);
		const recorded = await appendAssistantMessageToSessionTranscript({
			agentId,
			sessionKey,
			storePath,
			text: `The run failed: ${cause}`
		});
		if (!recorded.ok) throw new Error(recorded.reason);
		getChildLogger({ subsystem: "cli-transcript" }).info(`[cli-transcript] recorded failure in ${sessionKey}: ${cause}`);
	}
} catch (recordingError) {
	try {
		getChildLogger({ subsystem: "cli-transcript" }).warn(`[cli-transcript] mirror failed for ${sessionKey}: ${recordingError?.message ?? recordingError}`);
	} catch {}
}
