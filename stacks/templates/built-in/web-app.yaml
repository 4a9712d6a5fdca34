description: A stateless HTTP server behind a Service, which runs without root and stays up while nodes drain.

params:
  image:
    description: The image, with a tag or digest. It must run as a numeric user other than root.
    pattern: '\S+(:\w[\w.-]*|@sha256:[0-9a-f]{64})'
    error: has no tag or digest; write an image such as ghcr.io/acme/shop:1.4.2
  port:
    type: number
    description: The port that it listens on. The Service has port 80.
    pattern: '\d+'
    min: 1
    max: 65535
    default: 8080
  replicas:
    type: number
    description: How many pods run.
    pattern: '\d+'
    default: 2
  health_path:
    description: Answers when a pod is ready.
    pattern: '/\S*'
    default: /
  cpu:
    description: The processor time that each pod requests.
    pattern: '\d+(\.\d+)?m?'
    default: 100m
  memory:
    description: The memory that each pod requests, and may not exceed.
    pattern: '\d+(\.\d+)?[MG]i?'
    default: 256Mi
  env:
    type: list
    description: Environment variables, as a container lists them.
    default: []

main:
  type: manifests
  yaml: |
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: ${params.workload.name}
    spec:
      replicas: ${params.replicas}
      selector:
        matchLabels:
          app.kubernetes.io/name: ${params.workload.name}
      template:
        metadata:
          labels:
            app.kubernetes.io/name: ${params.workload.name}
        spec:
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: app
              image: ${params.image}
              env: ${params.env}
              ports:
                - name: http
                  containerPort: ${params.port}
              readinessProbe:
                httpGet:
                  path: ${params.health_path}
                  port: http
              resources:
                requests:
                  cpu: ${params.cpu}
                  memory: ${params.memory}
                limits:
                  memory: ${params.memory}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
    ---
    apiVersion: v1
    kind: Service
    metadata:
      name: ${params.workload.name}
    spec:
      selector:
        app.kubernetes.io/name: ${params.workload.name}
      ports:
        - { name: http, port: 80, targetPort: http }
    ---
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata:
      name: ${params.workload.name}
    spec:
      maxUnavailable: 1
      selector:
        matchLabels:
          app.kubernetes.io/name: ${params.workload.name}
