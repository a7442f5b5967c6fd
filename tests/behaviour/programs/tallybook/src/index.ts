import "./builtin-rules.js";
import money from "./money.js";
import { config, configure } from "./config.js";
import { invoices } from "./invoices.js";
import * as rules from "./rules.js";

console.info("tallybook ready", rules.names().length, config.currency);

export const discounts = { register: rules.register, names: rules.names };
export { configure, invoices, money };
