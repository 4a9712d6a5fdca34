description: A private, encrypted and versioned S3 bucket that takes only TLS.

params:
  bucket:
    description: The bucket's name, which no other AWS account may have.
    pattern: "[a-z0-9][-a-z0-9]{1,61}[a-z0-9]"
    error: is no bucket name; use 3 to 63 lower-case letters, digits and hyphens, with no hyphen at an end
  region:
    description: An AWS region, such as us-west-2.
    pattern: '[a-z]{2,4}(-[a-z]+)+-\d+'
    error: is no AWS region; write one such as us-west-2
  kms_key_arn:
    description: A key of your own. Without it, S3 uses its key.
    pattern: 'arn:aws[\w-]*:kms:\S+'
    optional: true
  keep_old_versions_days:
    type: number
    description: How long an overwritten or deleted object can be brought back.
    pattern: '\d+'
    min: 1
    default: 90
  tags:
    type: map
    description: Tags for the bucket.
    default: {}

main:
  type: terraform
  module:
    path: modules/s3-bucket
  variables:
    bucket: ${params.bucket}
    region: ${params.region}
    kms_key_arn: ${params.kms_key_arn}
    keep_old_versions_days: ${params.keep_old_versions_days}
    tags: ${params.tags}
  outputs:
    bucket: { sensitive: false }
    arn: { sensitive: false }
