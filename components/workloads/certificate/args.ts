// Written by `npm run reference`. To change it, edit the schemas.
import type { CommonWorkloadConfig } from "../../pulumi/workload-config";

/** The keys of a workload with `type: certificate`. */
export type CertificateConfig = CommonWorkloadConfig & {
  /** An `issuer` workload's key, or {name, kind} for one that someone else keeps. */
  issuer:
    | string
    | {
        /** The name of an issuer that someone else keeps. */
        name: string;
        /** An Issuer must be in the namespace that uses it. */
        kind: "Issuer" | "ClusterIssuer";
        /**
         * It is an ACME issuer, whose certificates are not waited for.
         * @default false
         */
        acme?: boolean | undefined;
      };
  /**
   * The DNS names that it is valid for. It needs these, `ipAddresses` or `commonName`.
   * @default []
   */
  hosts?: string[] | undefined;
  /**
   * The IP addresses that it is valid for.
   * @default []
   */
  ipAddresses?: string[] | undefined;
  /** The subject's name, for a client's certificate. Default: none. */
  commonName?: string | undefined;
  /** The Secret to write. Default: the workload's name and `-tls`. */
  secretName?: string | undefined;
  /** How long it is valid. Default: 2160h, 90 days. */
  duration?: string | undefined;
  /** How long before its end it is renewed. Default: a third. */
  renewBefore?: string | undefined;
  /** Its key. */
  privateKey?:
    | {
        /** The kind of key. Default: RSA. */
        algorithm?: "RSA" | "ECDSA" | "Ed25519" | undefined;
        /** In bits. Default: 2048 for RSA, 256 for ECDSA. */
        size?: number | undefined;
        /** The key's format in the Secret. Default: PKCS1. */
        encoding?: "PKCS1" | "PKCS8" | undefined;
        /** Whether a renewal makes a new key. Default: Always, but Never for a CA. */
        rotationPolicy?: "Always" | "Never" | undefined;
      }
    | undefined;
  /** What its key may be used for. Default: digital signature and key encipherment. */
  usages?:
    | (
        | "digital signature"
        | "key encipherment"
        | "key agreement"
        | "data encipherment"
        | "server auth"
        | "client auth"
        | "code signing"
        | "email protection"
      )[]
    | undefined;
};
