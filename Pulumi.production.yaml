# yaml-language-server: $schema=dist/schema.json
config:
  slipway:include: [stacks/configurations/queues.yaml]
  slipway:cluster:
    type: existing
    context: production
  slipway:vars:
    environment: production
    cidr: 10.2.0.0/16
    retentionSeconds:
      invoices: 1209600 # maps merge by key, so `orders` stays as it is
  slipway:workloads:
    network:
      approval: manual
