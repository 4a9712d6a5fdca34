# yaml-language-server: $schema=dist/schema.json
# What `npm start -- --node` deploys. The sandbox's passphrase is public, so keep real secrets out of this stack.
config:
  slipway:include: [stacks/configurations/page.yaml]
  slipway:cluster:
    type: existing
    context: slipway-sandbox
encryptionsalt: v1:rGR3Ne1kQxY=:v1:g95p0ohv9UXMENLe:Hu6gBviZorFji74yU8oeg7vZ+rrEXw==
