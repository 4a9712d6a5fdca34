# A state bucket and a published password. run.ts overrides the vars.
config:
  slipway:vars:
    secret: slipway-test
    protect: true
    region: europe-west1

  slipway:buckets:
    slipway-test:
      type: gcs
      location: ${vars.region}
      protect: ${vars.protect}

  slipway:secrets:
    login:
      data:
        password:
          generate: { length: 32, special: true }
      publish:
        type: gcp-secret-manager
        name: ${vars.secret}

  slipway:outputs:
    bucket: ${buckets.slipway-test}
    password: ${secrets.login.password}
