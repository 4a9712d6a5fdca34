// What everything in Google Cloud shares.
import type * as gcp from "@pulumi/gcp";
import { matching } from "../config/fields";
import { asText, derive, type Deferred, type Value } from "../config/values";
import type { CloudResource } from "./cloud";
import type { Draft } from "./draft";
import { shortHash } from "./names";
import type { Identity } from "./types";

/** A draft, or a workload's context. */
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

/** How IAM names the service account with this address. */
export function accountMember(email: Value): string | Deferred {
  return derive(email, (known) => `serviceAccount:${asText(known)}`);
}
