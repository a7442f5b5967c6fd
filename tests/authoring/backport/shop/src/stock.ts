let reserved = 0;

function pad(text: string): string {
  return `[${text}]`;
}

export function reserve(name: string): string {
  reserved += 1;
  return pad(`reserved some ${name}`);
}

export function describeStock(): string {
  return `${reserved} items are held`;
}
