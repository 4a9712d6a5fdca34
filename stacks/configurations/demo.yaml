# yaml-language-server: $schema=../../dist/schema.included.json
# A small platform that needs no network: an operator from plain manifests, a generated secret, and two runs.
config:
  slipway:vars:
    environment: dev

  slipway:operators:
    terraform-operator:
      method: manifests

  slipway:secrets:
    database:
      data:
        username: app
        password:
          generate:
            length: 32

  slipway:workloads:
    network:
      type: terraform
      engine: terraform-operator
      namespace: demo
      terraformVersion: 1.10.5
      backend:
        type: kubernetes
      module:
        source: terraform-aws-modules/vpc/aws
        version: 5.8.1
      variables:
        name: ${vars.environment}
        cidr: 10.0.0.0/16
        azs: [eu-central-1a, eu-central-1b]
        database_subnets: [10.0.1.0/24, 10.0.2.0/24]
      outputs:
        subnet_group: database_subnet_group_name

    database:
      type: terraform
      engine: terraform-operator
      namespace: demo
      terraformVersion: 1.10.5
      backend:
        type: kubernetes
      module:
        source: terraform-aws-modules/rds/aws
        version: 6.10.0
      variables:
        identifier: orders-${vars.environment}
        engine: postgres
        family: postgres16
        instance_class: db.t4g.micro
        allocated_storage: 20
        manage_master_user_password: false
        username: ${secrets.database.username}
        password: ${secrets.database.password}
        db_subnet_group_name: ${outputs.network.subnet_group} # also orders this run after `network`
      outputs:
        endpoint: db_instance_endpoint
