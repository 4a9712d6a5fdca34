# yaml-language-server: $schema=dist/schema.json
config:
  slipway:include: [stacks/configurations/queues.yaml]
  slipway:cluster:
    type: existing
    context: staging
  slipway:vars:
    environment: staging
    cidr: 10.1.0.0/16
