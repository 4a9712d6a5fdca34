// Security group rules, as one resource for each port and source. Inline rules are never used, because inline and
// separate rules undo each other.
import type * as aws from "@pulumi/aws";
import { sortedEntries, type Deferred } from "../../core/config/values";
import type { UnitDraft } from "../../core/draft/draft";
import type { CloudResource } from "../../core/plan/cloud";
import type { NewEksSpec } from "./schema";

interface Rule {
  protocol: string;
  port: number;
  source: string;
}

/**
 * Names each rule by its content, as in `tcp/443/10.0.0.0/8`, and not by its position. Pulumi creates a renamed rule
 * before it deletes the old one, and AWS refuses the duplicate.
 */
export function rulesOf(allow: NewEksSpec["allow"]): Map<string, Rule> {
  const rules = allow.flatMap(({ protocol, ports, from }) =>
    ports.flatMap((port) =>
      from.map((source) => [`${protocol}/${port}/${source}`, { protocol, port, source }] as const),
    ),
  );
  return new Map(sortedEntries(Object.fromEntries(rules)));
}

export function planRules(
  unit: UnitDraft,
  group: string,
  securityGroupId: Deferred,
  allow: NewEksSpec["allow"],
): CloudResource[] {
  return [...rulesOf(allow)].map(([name, { protocol, port, source }]) => {
    const key = { sg: "referencedSecurityGroupId", pl: "prefixListId" }[source.slice(0, 2)] ?? "cidrIpv4";
    return unit.cloud<aws.vpc.SecurityGroupIngressRuleArgs>(
      "aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule",
      `${group}/${name}`,
      { securityGroupId, ipProtocol: protocol, fromPort: port, toPort: port, [key]: source },
    );
  });
}
