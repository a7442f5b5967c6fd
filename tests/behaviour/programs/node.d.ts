// The little of Node that the programs and the drawn edits use.
declare const console: Record<"debug" | "info" | "log" | "warn" | "error", (...values: unknown[]) => void>;

declare module "node:path" {
  export function dirname(path: string): string;
}

declare module "node:util" {
  export function inspect(value: string): string;
}

declare module "node:querystring" {
  export function escape(text: string): string;
}
