import { s } from "shapes";
export const Settings = s.object({
  cron: s.object({
    enabled: s.boolean().optional(),
    store: s.string().optional(),
  }).strict(),
  mail: s.object({
    enabled: s.boolean().optional(),
    store: s.string().optional(),
  }).strict(),
  chat: s.object({
    enabled: s.boolean().optional(),
    store: s.string().optional(),
  }).strict(),
});
