# yaml-language-server: $schema=../../dist/schema.included.json
# A network and its queues on tofu-controller, shared by the staging and production stacks.
# Each stack sets `environment` and `cidr`, and overrides whatever else differs.
config:
  slipway:vars:
    region: eu-central-1
    retentionSeconds:
      orders: 86400
      invoices: 86400

  slipway:workloads:
    network:
      type: terraform
      namespace: infra
      module:
        source: git::https://github.com/terraform-aws-modules/terraform-aws-vpc.git?ref=v5.8.1
      backend: &state
        type: s3
        bucket: acme-state-${vars.environment}
        region: ${vars.region}
      env: &env
        AWS_REGION: ${vars.region}
      variables:
        name: ${vars.environment}
        cidr: ${vars.cidr}
      outputs: [vpc_id]

    queue-${each.key}:
      type: terraform
      namespace: infra
      forEach: ${vars.retentionSeconds}
      module:
        source: git::https://github.com/terraform-aws-modules/terraform-aws-sqs.git?ref=v4.2.0
      backend: *state
      env: *env
      variables:
        name: ${each.key}-${vars.environment}
        message_retention_seconds: ${each.value}
      outputs: [queue_url]
