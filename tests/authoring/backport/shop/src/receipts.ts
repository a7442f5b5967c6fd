import fs from "node:fs/promises";

export { hasReceipt } from "./util/files.js";

export async function readReceipt(path: string): Promise<string> {
  try {
    return await fs.readFile(path, "utf8");
  } catch {
    return "unreadable receipt";
  }
}
