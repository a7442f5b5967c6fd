export const ENDINGS = [".node", ".js", ".mjs", ".cjs"];
