export const ENDINGS = [".js", ".mjs", ".cjs"];
