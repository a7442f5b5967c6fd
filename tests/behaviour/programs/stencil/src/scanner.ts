export type Token = { type: string; value: string; line: number };

const OPEN = "{{";
const CLOSE = "}}";
const SIGILS: Record<string, string> = { "#": "section", "^": "inverted", "/": "end", "&": "raw" };

export function fail(message: string, line: number): never {
  throw new SyntaxError(`${message} on line ${line}`);
}

function countLines(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at++) {
    if (text.charCodeAt(at) === 10) count++;
  }
  return count;
}

function* scan(source: string): Generator<Token> {
  let position = 0,
    line = 1;
  while (position < source.length) {
    const start = source.indexOf(OPEN, position);
    const text = source.slice(position, start < 0 ? source.length : start);
    if (text) yield { type: "text", value: text, line };
    if (start < 0) return;
    line += countLines(text);
    const end = source.indexOf(CLOSE, start);
    if (end < 0) fail("Unclosed tag", line);
    const tag = source.slice(start + OPEN.length, end).trim();
    position = end + CLOSE.length;
    if (tag.startsWith("!")) continue;
    const type = SIGILS[tag.charAt(0)];
    yield type ? { type, value: tag.slice(1).trim(), line } : { type: "value", value: tag, line };
  }
}

export function tokenize(source: string): Token[] {
  return [...scan(source)];
}
