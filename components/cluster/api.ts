// The few reads of a cluster that Pulumi's provider cannot make for us.
import { request as requestHttp } from "node:http";
import { request as requestHttps, type RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import type { ObjectRef } from "../plan/types";

export interface LiveMetadata {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  managedFields?: { manager?: string; fieldsV1?: Record<string, unknown> }[];
}

export interface LiveObject {
  metadata: LiveMetadata;
  data?: Record<string, string>;
}

export interface ServedKind {
  name: string;
  kind: string;
  namespaced: boolean;
}

type Collection = Omit<ObjectRef, "name">;

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

const TIMEOUT_MS = 30_000;
const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

export class ClusterApi {
  private readonly discovered = new Map<string, Promise<{ resources: ServedKind[] } | undefined>>();

  constructor(
    readonly server: string,
    private readonly authorize: (options: RequestOptions) => Promise<void>,
  ) {}

  /** Undefined where the cluster does not have the kind. */
  async kind({ apiVersion, kind }: Collection): Promise<ServedKind | undefined> {
    const group = this.discovered.get(apiVersion) ?? this.call<{ resources: ServedKind[] }>(groupPath(apiVersion));
    this.discovered.set(apiVersion, group);
    return (await group)?.resources.find((served) => served.kind === kind && !served.name.includes("/"));
  }

  /** The metadata of every object of one kind, in one namespace or in all. */
  async list(collection: Collection): Promise<LiveMetadata[]> {
    const path = await this.pathOf(collection);
    const list = path ? await this.call<{ items: LiveObject[] | null }>(path, { accept: METADATA_ONLY }) : undefined;
    return list?.items?.map((item) => item.metadata) ?? [];
  }

  /** Every object of one kind in one namespace, whole. */
  async listWhole(collection: Collection): Promise<LiveObject[]> {
    const path = await this.pathOf(collection);
    const list = path ? await this.call<{ items: LiveObject[] | null }>(path) : undefined;
    return list?.items ?? [];
  }

  async get(ref: ObjectRef): Promise<LiveObject | undefined> {
    const path = await this.pathOf(ref);
    return path ? this.call<LiveObject>(`${path}/${encodeURIComponent(ref.name)}`) : undefined;
  }

  async removeFinalizer(ref: ObjectRef, finalizer: string): Promise<void> {
    const index = (await this.get(ref))?.metadata.finalizers?.indexOf(finalizer) ?? -1;
    if (index < 0) return;
    const path = `/metadata/finalizers/${index}`;
    const patch = [
      { op: "test", path, value: finalizer },
      { op: "remove", path },
    ];
    await this.call(
      `${await this.pathOf(ref)}/${encodeURIComponent(ref.name)}`,
      { "content-type": "application/json-patch+json" },
      patch,
    );
  }

  private async pathOf(collection: Collection): Promise<string | undefined> {
    const served = await this.kind(collection);
    const scope = served?.namespaced && collection.namespace ? `/namespaces/${collection.namespace}` : "";
    return served && `${groupPath(collection.apiVersion)}${scope}/${served.name}`;
  }

  private async call<Result>(
    path: string,
    headers: Record<string, string> = {},
    patch?: object,
  ): Promise<Result | undefined> {
    const url = new URL(this.server.replace(/\/$/, "") + path);
    const options: RequestOptions = {
      method: patch ? "PATCH" : "GET",
      headers,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    };
    let status: number | undefined;
    let body: string;
    try {
      await this.authorize(options);
      body = await new Promise<string>((resolve, reject) => {
        const request = (url.protocol === "http:" ? requestHttp : requestHttps)(url, options, (response) => {
          status = response.statusCode;
          resolve(text(response));
        });
        request.on("error", reject).end(patch && JSON.stringify(patch));
      });
    } catch (error) {
      const { name, message, code } = error as NodeJS.ErrnoException;
      throw new ApiError(name === "AbortError" ? `no answer in ${TIMEOUT_MS / 1000} s` : message || (code ?? name));
    }
    if (status === 404) return undefined;
    if (status === 200) return JSON.parse(body) as Result;
    throw new ApiError(
      /"message":\s*"((?:[^"\\]|\\.)*)"/.exec(body)?.[1]?.replaceAll('\\"', '"') ?? `status ${status}`,
      status,
    );
  }
}

function groupPath(apiVersion: string): string {
  return apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}
