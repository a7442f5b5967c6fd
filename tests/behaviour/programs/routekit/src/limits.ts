export const MAX_SEGMENTS = 6;
export const MAX_QUERY_KEYS = 4;
export const MAX_URL_LENGTH = 16 * 5;
export const DEFAULT_METHOD = "GET";
export const SAFE_METHODS = ["GET", "HEAD", "OPTIONS"];
