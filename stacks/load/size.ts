// Pulumi hands a stack's own config to the program in one environment variable, as JSON. Linux refuses to start a
// process with a variable over 128 KiB, and Pulumi then says only "argument list too long".
import { isMap, mapValues, type Value, type ValueMap } from "../../components/core/config/values";
import { isSecure } from "./secure";

export const MOST_CONFIG_BYTES = 128 * 1024;
/** What encryption and base64 add to a short `secure:` value, beyond a third of its length. */
const CIPHER_OVERHEAD = 64;

/** The size of that variable. A `secure:` value is encrypted here, so it counts for the least that it can hold. */
export function configBytes(config: ValueMap): number {
  const texts = mapValues(config, (value) => {
    const plain = decrypted(value);
    return typeof plain === "string" ? plain : goJson(plain);
  });
  return Buffer.byteLength(`PULUMI_CONFIG=${goJson(texts)}\0`);
}

function decrypted(value: Value): Value {
  if (Array.isArray(value)) return value.map(decrypted);
  if (!isMap(value)) return value;
  if (!isSecure(value)) return mapValues(value, decrypted);
  return "x".repeat(Math.max(0, Math.floor((String(value.secure).length - CIPHER_OVERHEAD) * 0.75)));
}

/** Go writes `<`, `>` and `&` as six characters each. */
function goJson(value: Value): string {
  return JSON.stringify(value ?? null).replace(/[<>&]/g, "\\u0000");
}
