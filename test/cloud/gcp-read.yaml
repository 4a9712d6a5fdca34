# Reads what gcp-write.yaml has published.
config:
  slipway:vars:
    secret: slipway-test

  slipway:secrets:
    login:
      from:
        type: gcp-secret-manager
        id: ${vars.secret}
        keys: [password]

  slipway:outputs:
    password: ${secrets.login.password}
