// Shared Google Cloud helpers: the provider's project, its APIs and service accounts.
import type * as gcp from "@pulumi/gcp";
import { interpolate } from "../core/config/derive";
import { matching } from "../core/config/fields";
import type { Deferred, Value } from "../core/config/values";
import type { Draft } from "../core/draft/draft";
import type { CloudResource } from "../core/plan/cloud";
import { shortHash } from "../core/plan/names";
import type { Identity } from "../core/plan/types";

export interface GcpGrant {
  projectRoles?: string[];
  buckets?: { key: string; name: Value; role: string }[];
}

declare module "../core/draft/cluster" {
  interface Grant {
    gcp?: GcpGrant;
  }
}

/** Anything that can plan a shared resource: a draft, or a workload's `context.resources`. */
type Common = Pick<Draft, "common">;

export const iamRole = matching(
  /^(roles|(projects\/[-a-z0-9.:]+|organizations\/\d+)\/roles)\/[\w.]+$/,
  "a role's full name, such as roles/pubsub.editor or projects/PROJECT/roles/NAME",
);

/** Turns on an API, such as `container`. It stays on at delete, since others in the project may use it. */
export function enableApi(from: Common, api: string): CloudResource {
  const service = `${api}.googleapis.com`;
  return from.common<gcp.projects.ServiceArgs>("gcp:projects/service:Service", service, {
    service,
    disableOnDestroy: false,
  });
}

/** The provider's project. */
export function currentProject(from: Common): { id: Deferred; number: Deferred } {
  const project = from.common<gcp.organizations.GetProjectOutputArgs>(
    "gcp:organizations/getProject:getProject",
    "current",
    {},
  );
  return { id: project.get("projectId"), number: project.get("number") };
}

/** A service account's id: 6 to 30 characters that start with `parts`, and differ between the stacks of a project. */
export function accountId({ project, stack, platform }: Identity, ...parts: string[]): string {
  const readable = parts
    .join("-")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^[^a-z]+/, "")
    .slice(0, 21)
    .replace(/-$/, "");
  return `${readable || "slipway"}-${shortHash(project, stack, platform, ...parts)}`;
}

/** The IAM member for the service account with this email address. */
export function accountMember(email: Value): string | Deferred {
  return interpolate`serviceAccount:${email}`;
}
