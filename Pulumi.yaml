name: slipway
description: Runs the workloads that a stack's config lists.
runtime:
  name: nodejs
  options:
    typescript: false # `npm run build` compiles ahead, which saves seconds on every run
main: dist/stacks/program.js
