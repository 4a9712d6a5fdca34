# Reads what aws-write.yaml has published.
config:
  slipway:vars:
    secret: slipway-test

  slipway:secrets:
    login:
      from:
        type: aws-secrets-manager
        id: ${vars.secret}
        keys: [password]

  slipway:outputs:
    password: ${secrets.login.password}
