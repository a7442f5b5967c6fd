export const ENDINGS = [".js", ".mjs", ".cjs", ".node"];
