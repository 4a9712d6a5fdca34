// IPv4 ranges, as the clouds take them.
import { isIPv4 } from "node:net";
import { z } from "zod";

export interface Range {
  /** Its first address, as a number. */
  start: number;
  /** How many addresses it holds. */
  size: number;
  /** The number after the slash. */
  prefix: number;
}

/** Undefined if the text is no range. Bits after the prefix are dropped. */
export function parseRange(text: string): Range | undefined {
  const [, address = "", bits] = /^([\d.]+)\/(\d|[12]\d|3[0-2])$/.exec(text) ?? [];
  if (!isIPv4(address)) return undefined;
  const size = 2 ** (32 - Number(bits));
  const number = address.split(".").reduce((sum, octet) => sum * 256 + Number(octet), 0);
  return { start: number - (number % size), size, prefix: Number(bits) };
}

export function formatRange({ start, prefix }: Pick<Range, "start" | "prefix">): string {
  return `${[24, 16, 8, 0].map((shift) => (start >>> shift) & 255).join(".")}/${prefix}`;
}

/** Whether every address of `inner` is in `outer`. False if either is no range. */
export function contains(outer: string, inner: string): boolean {
  const [a, b] = [parseRange(outer), parseRange(inner)];
  return a !== undefined && b !== undefined && a.start <= b.start && b.start + b.size <= a.start + a.size;
}

/** Two ranges are either apart, or one holds the other. */
export function overlaps(a: string, b: string): boolean {
  return contains(a, b) || contains(b, a);
}

/** A range whose prefix is from `/widest` to `/narrowest`. */
export function cidrBetween(widest: number, narrowest: number): z.ZodString {
  const faultOf = (text: string): string | undefined => {
    const range = parseRange(text);
    if (!range) return `is not an IPv4 range; write one such as ${isIPv4(text) ? `${text}/32` : "10.0.0.0/16"}`;
    if (formatRange(range) !== text) return `does not start its range; write ${formatRange(range)}`;
    if (range.prefix >= widest && range.prefix <= narrowest) return undefined;
    const sizes = widest === narrowest ? `a /${widest}` : `/${widest} to /${narrowest}`;
    return `is too ${range.prefix < widest ? "large" : "small"}; use ${sizes}`;
  };
  return z.string().superRefine((text, ctx) => {
    const fault = faultOf(text);
    if (fault) ctx.addIssue({ code: "custom", message: `${JSON.stringify(text)} ${fault}` });
  });
}

export const cidr = cidrBetween(0, 32);
