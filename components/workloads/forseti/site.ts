import type { Text } from "./text";

export interface Site {
  region: Text;
  /** A name in Google Cloud, such as `forseti-server-1a2b3c4d`. */
  named(part: string): Text;
}
