import { generateKeyPairSync, X509Certificate } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import type { Layout } from "../paths";
import { LOOPBACK } from "./ports";
import { type ControlPlaneRecord, writePrivate } from "./record";

export const CONTEXT = "slipway-sandbox";
const RENEW_WITHIN_MS = 30 * 24 * 3600 * 1000;

export interface CredentialFiles {
  tokens: string;
  serviceAccountKey: string;
  certificateDir: string;
  /** The API server makes this itself: its certificate, then the CA that signed it. */
  certificate: string;
}

export function credentialFiles({ controlPlane }: Layout): CredentialFiles {
  return {
    tokens: join(controlPlane, "tokens.csv"),
    serviceAccountKey: join(controlPlane, "service-account.key"),
    certificateDir: join(controlPlane, "tls"),
    certificate: join(controlPlane, "tls", "apiserver.crt"),
  };
}

export function serverUrl({ ports }: ControlPlaneRecord): string {
  return `https://${LOOPBACK}:${ports.apiServer}`;
}

/** Writes what the API server reads as it starts. Keys are kept, so that issued tokens outlive a restart. */
export function prepareCredentials(layout: Layout, token: string): void {
  const files = credentialFiles(layout);
  writePrivate(files.tokens, `${token},slipway,slipway,system:masters\n`);
  if (!existsSync(files.serviceAccountKey)) {
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    writePrivate(files.serviceAccountKey, privateKey.export({ type: "sec1", format: "pem" }).toString());
  }
  if (!staysValid(files.certificate)) rmSync(files.certificateDir, { recursive: true, force: true });
}

/** Undefined until the API server has written it. */
export function readAuthority(layout: Layout): string | undefined {
  const { certificate } = credentialFiles(layout);
  if (!existsSync(certificate)) return undefined;
  return readFileSync(certificate, "utf8").match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n/g)?.[1];
}

export function writeKubeconfig(layout: Layout, record: ControlPlaneRecord): void {
  const authority = Buffer.from(readAuthority(layout) ?? "").toString("base64");
  const kubeconfig = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": CONTEXT,
    contexts: [{ name: CONTEXT, context: { cluster: CONTEXT, user: CONTEXT } }],
    clusters: [{ name: CONTEXT, cluster: { server: serverUrl(record), "certificate-authority-data": authority } }],
    users: [{ name: CONTEXT, user: { token: record.token } }],
  };
  writePrivate(layout.kubeconfig, stringify(kubeconfig, { lineWidth: 0 }));
}

function staysValid(certificate: string): boolean {
  try {
    return Date.parse(new X509Certificate(readFileSync(certificate)).validTo) > Date.now() + RENEW_WITHIN_MS;
  } catch {
    return false;
  }
}
