export const ENDINGS = [".jsx", ".js", ".mjs", ".cjs", ".node"];
