# yaml-language-server: $schema=../dist/schema.json
# The config of graph.svg. Redraw it with: npx slipway graph docs/graph.yaml --format svg > docs/graph.svg
config:
  slipway:cluster:
    type: existing
    context: production

  slipway:secrets:
    db-login:
      data:
        password:
          generate: {}

  slipway:workloads:
    network:
      type: terraform
      namespace: infra
      module:
        source: git::https://github.com/acme/modules.git//network?ref=v1.4.0
      backend: &state { type: s3, bucket: acme-state, region: eu-central-1 }
      outputs: [subnet_group, vpc_id]

    database:
      type: terraform
      namespace: infra
      module:
        source: git::https://github.com/acme/modules.git//postgres?ref=v1.4.0
      backend: *state
      variables:
        subnet_group: ${outputs.network.subnet_group}
        password: ${secrets.db-login.password}
      outputs: [endpoint]

    cache:
      type: terraform
      namespace: infra
      module:
        source: git::https://github.com/acme/modules.git//redis?ref=v1.4.0
      backend: *state
      variables:
        vpc_id: ${outputs.network.vpc_id}
      outputs: [endpoint]

    orders:
      type: helm
      namespace: shop
      chart: oci://ghcr.io/acme/charts/orders
      version: 2.3.0
      values:
        database:
          host: ${outputs.database.endpoint}
          password: ${secrets.db-login.password}
        cache: ${outputs.cache.endpoint}
