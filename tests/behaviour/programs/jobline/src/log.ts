const LEVELS = ["debug", "info", "warn", "silent"];
let threshold = 1;

export function setLogLevel(level: string): string {
  const previous = LEVELS[threshold];
  const index = LEVELS.indexOf(level);
  if (index === -1) throw new RangeError(`Unknown log level: ${level}`);
  threshold = index;
  return previous;
}

export const createLogger = (scope: string) => {
  const at = (rank: number) => (message: string, fields?: object) => {
    if (rank < threshold) return;
    console.log(`${LEVELS[rank].toUpperCase()} [${scope}] ${message}`, fields ?? {});
  };
  return { debug: at(0), info: at(1), warn: at(2) };
};

export const messageOf = (error: any): string => error?.message ?? String(error);

export const redact = (text: string): string => text.replace(/\d/g, "*");
