import { z } from "zod";

const FIELDS: [name: string, least: number, most: number][] = [
  ["minute", 0, 59],
  ["hour", 0, 23],
  ["day", 1, 31],
  ["month", 1, 12],
  ["weekday", 0, 6],
];

function isWithin(item: string, least: number, most: number): boolean {
  if (!/^(\d+|(\*|\d+-\d+)(\/[1-9]\d?)?)$/.test(item)) return false;
  const [from = least, to = from] = item.split("/")[0]?.match(/\d+/g)?.map(Number) ?? [];
  return least <= from && from <= to && to <= most;
}

/** The part of cron's syntax that a CronJob and a VM's crontab read alike. */
export const schedule = z.string().superRefine((text, ctx) => {
  const fail = (message: string): void => ctx.addIssue({ code: "custom", message });
  const parts = text.split(" ");
  if (parts.length !== FIELDS.length) return fail('is no cron schedule; write five fields, such as "0 */2 * * *"');
  FIELDS.forEach(([name, least, most], index) => {
    if (!parts[index]?.split(",").every((item) => isWithin(item, least, most)))
      fail(`has no valid ${name}; use *, or numbers and ranges from ${least} to ${most}`);
  });
});
