# yaml-language-server: $schema=../../dist/schema.included.json
# A pod that serves a page with a generated secret on it. Its image is the one that the sandbox's node always has.
config:
  slipway:vars:
    greeting: Hello from Slipway

  slipway:secrets:
    page:
      data:
        token:
          generate:
            length: 24

  slipway:workloads:
    page:
      type: manifests
      yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: page
        spec:
          selector:
            matchLabels: { app: page }
          template:
            metadata:
              labels: { app: page }
            spec:
              terminationGracePeriodSeconds: 1 # httpd ignores SIGTERM
              securityContext: { runAsNonRoot: true, runAsUser: 65534 }
              containers:
                - name: httpd
                  image: local.test/busybox:1
                  command:
                    - sh
                    - -c
                    - |
                      echo "$GREETING. The generated secret is $TOKEN" > /tmp/index.html
                      exec httpd -f -p 8080 -h /tmp
                  env:
                    - name: GREETING
                      value: ${vars.greeting}
                    - name: TOKEN
                      value: ${secrets.page.token} # becomes a reference to a Secret
                  readinessProbe:
                    httpGet: { port: 8080 }
                    periodSeconds: 1
        ---
        apiVersion: v1
        kind: Service
        metadata:
          name: page
        spec:
          selector: { app: page }
          ports:
            - port: 8080
