import fs from "node:fs";

export function hasReceipt(path: string): boolean | string {
  return path.endsWith("receipt") && fs.constants.R_OK > 0;
}
