data "aws_partition" "current" {}

resource "aws_iam_role" "import" {
  count = length(var.s3_import[*])

  name_prefix = "aurora-import-"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "rds.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy" "import" {
  count = length(var.s3_import[*])

  name = "read-backup"
  role = aws_iam_role.import[0].id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Effect   = "Allow"
        Action   = ["s3:ListBucket", "s3:GetBucketLocation"]
        Resource = "arn:${data.aws_partition.current.partition}:s3:::${var.s3_import.bucket}"
      },
      {
        Effect   = "Allow"
        Action   = ["s3:GetObject"]
        Resource = "arn:${data.aws_partition.current.partition}:s3:::${var.s3_import.bucket}/${var.s3_import.prefix}*"
      },
    ]
  })
}
