# A state bucket and a published password. run.ts overrides the vars.
config:
  slipway:vars:
    secret: slipway-test
    protect: true

  slipway:buckets:
    slipway-test:
      type: s3
      protect: ${vars.protect}

  slipway:secrets:
    login:
      data:
        password:
          generate: { length: 32, special: true }
      publish:
        type: aws-secrets-manager
        name: ${vars.secret}
        recoveryDays: 0

  slipway:outputs:
    bucket: ${buckets.slipway-test}
    password: ${secrets.login.password}
