// The IAM policy of the AWS Load Balancer Controller. A test compares it with the policy that upstream publishes.
import { allow } from "../../clouds/aws";
import { interpolate } from "../../core/config/derive";
import type { Value, ValueMap } from "../../core/config/values";

/** The controller puts this tag on every resource that it creates. */
const OWNER = "elbv2.k8s.aws/cluster";
const TAGGING = { [`aws:RequestTag/${OWNER}`]: "false" };
const TAGGED = { [`aws:ResourceTag/${OWNER}`]: "false" };
const RETAGGING = { ...TAGGED, [`aws:RequestTag/${OWNER}`]: "true" };

const actions =
  (service: string) =>
  (...names: string[]): string[] =>
    names.flatMap((words) => words.split(" ")).map((name) => `${service}:${name}`);
const ec2 = actions("ec2");
const elb = actions("elasticloadbalancing");
const each = (verbs: string, nouns: string): string =>
  verbs.replace(/\w+/g, (verb) => nouns.replace(/\w+/g, (noun) => verb + noun));

const READ = [
  ...ec2(
    each("Describe", "AccountAttributes Addresses AvailabilityZones CoipPools Instances InternetGateways IpamPools"),
    each("Describe", "NetworkInterfaces RouteTables SecurityGroups Subnets Tags VpcPeeringConnections Vpcs"),
    each("Get", "CoipPoolUsage SecurityGroupsForVpc"),
  ),
  ...elb(
    each("Describe", "CapacityReservation ListenerAttributes ListenerCertificates Listeners LoadBalancerAttributes"),
    each(
      "Describe",
      "LoadBalancers Rules SSLPolicies Tags TargetGroupAttributes TargetGroups TargetHealth TrustStores",
    ),
  ),
  ...actions("acm")("DescribeCertificate ListCertificates"),
  ...actions("cognito-idp")("DescribeUserPoolClient"),
  ...actions("iam")("GetServerCertificate ListServerCertificates"),
];

const SHIELD = [
  ...["waf-regional", "wafv2"].flatMap((service) =>
    actions(service)(each("Associate Disassociate Get", "WebACL"), "GetWebACLForResource"),
  ),
  ...actions("shield")(each("Create Delete Describe", "Protection"), "GetSubscriptionState"),
  ...elb("SetWebAcl"),
];

const ROUTE = elb(
  each("Create Delete Modify", "Listener Rule"),
  each("Add Remove", "ListenerCertificates"),
  "SetRulePriorities",
);

const CHANGE = elb(
  each("Delete", "LoadBalancer TargetGroup"),
  each("Modify", "CapacityReservation IpPools ListenerAttributes LoadBalancerAttributes"),
  each("Modify", "TargetGroup TargetGroupAttributes"),
  each("Set", "IpAddressType SecurityGroups Subnets"),
);

export function controllerStatements(partition: Value): ValueMap[] {
  const arns = (service: string, resources: string[]): Value =>
    resources.map((resource) => interpolate`arn:${partition}:${service}:*:*:${resource}`);
  const ofBalancers = (resources: string[]): Value => arns("elasticloadbalancing", resources);
  const groups = arns("ec2", ["security-group/*"]);
  const balancers = ofBalancers(["loadbalancer/app/*/*", "loadbalancer/net/*/*", "targetgroup/*/*"]);
  const listeners = ofBalancers(
    ["app", "net"].flatMap((kind) => [`listener/${kind}/*/*/*`, `listener-rule/${kind}/*/*/*`]),
  );
  const ingress = ec2(each("Authorize Revoke", "SecurityGroupIngress"));
  const creations = ["CreateLoadBalancer", "CreateTargetGroup"];

  return [
    allow([...READ, ...SHIELD, ...ROUTE, ...ingress, ...ec2("CreateSecurityGroup")], "*"),
    allow(elb(each("Register Deregister", "Targets")), ofBalancers(["targetgroup/*/*"])),
    allow(["iam:CreateServiceLinkedRole"], "*", {
      StringEquals: { "iam:AWSServiceName": "elasticloadbalancing.amazonaws.com" },
    }),

    // The controller must tag what it creates, and may change only what has that tag.
    allow(elb(...creations), "*", { Null: TAGGING }),
    allow([...CHANGE, ...ingress, ...ec2("DeleteSecurityGroup")], "*", { Null: TAGGED }),

    allow(ec2("CreateTags"), groups, { Null: TAGGING, StringEquals: { "ec2:CreateAction": "CreateSecurityGroup" } }),
    allow(elb("AddTags"), balancers, {
      Null: TAGGING,
      StringEquals: { "elasticloadbalancing:CreateAction": creations },
    }),
    allow(ec2("CreateTags DeleteTags"), groups, { Null: RETAGGING }),
    allow(elb("AddTags RemoveTags"), balancers, { Null: RETAGGING }),
    allow(elb("AddTags RemoveTags"), listeners),
  ];
}
