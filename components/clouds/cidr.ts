// IPv4 ranges in CIDR notation, as the clouds take them.
import { isIPv4 } from "node:net";
import { Netmask } from "netmask";
import { z } from "zod";

/** Undefined if the text is no range. Bits after the prefix are dropped: 10.0.0.1/8 gives 10.0.0.0/8. */
export function parseRange(text: string): Netmask | undefined {
  // Netmask alone would also take forms that the clouds refuse, such as 10/8 and 012.0.0.0/8.
  return z.regexes.cidrv4.test(text) ? new Netmask(text) : undefined;
}

/** Splits a range into 2 ** `newBits` parts and gives one, as Terraform's `cidrsubnet` does. */
export function subnetOf(range: string, newBits: number, index: number): string {
  const { base, bitmask } = new Netmask(range);
  return new Netmask(base, bitmask + newBits).next(index).toString();
}

/** Whether every address of `inner` is in `outer`. False if either is no range. */
export function contains(outer: string, inner: string): boolean {
  const [a, b] = [parseRange(outer), parseRange(inner)];
  return a !== undefined && b !== undefined && a.contains(b);
}

/** Two ranges are either apart, or one holds the other. */
export function overlaps(a: string, b: string): boolean {
  return contains(a, b) || contains(b, a);
}

/** A range whose prefix is from `/widest` to `/narrowest`. */
export function cidrBetween(widest: number, narrowest: number): z.ZodString {
  const problemOf = (text: string): string | undefined => {
    const range = parseRange(text);
    if (!range) return `is not an IPv4 range; write one such as ${isIPv4(text) ? `${text}/32` : "10.0.0.0/16"}`;
    if (range.toString() !== text) return `does not start its range; write ${range.toString()}`;
    if (range.bitmask >= widest && range.bitmask <= narrowest) return undefined;
    const sizes = widest === narrowest ? `a /${widest}` : `/${widest} to /${narrowest}`;
    return `is too ${range.bitmask < widest ? "large" : "small"}; use ${sizes}`;
  };
  return z.string().superRefine((text, ctx) => {
    const problem = problemOf(text);
    if (problem) ctx.addIssue({ code: "custom", message: `${JSON.stringify(text)} ${problem}` });
  });
}

export const cidr = cidrBetween(0, 32);
