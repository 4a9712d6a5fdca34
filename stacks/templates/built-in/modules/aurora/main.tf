locals {
  is_mysql = var.engine == "aurora-mysql"
  # Only a major version, so that the minor upgrades that RDS makes are no drift.
  engine_version = coalesce(var.engine_version, local.is_mysql ? "8.0" : "17")
}

# RDS chooses the port by engine, and the zones from the subnets.
resource "aws_rds_cluster" "this" {
  cluster_identifier = var.cluster_identifier
  engine             = var.engine
  engine_version     = local.engine_version
  database_name      = var.database_name

  master_username             = var.master_username
  master_password             = var.master_password
  manage_master_user_password = var.master_password == null ? true : null

  db_subnet_group_name   = aws_db_subnet_group.this.name
  vpc_security_group_ids = [aws_security_group.this.id]
  storage_encrypted      = true

  deletion_protection       = var.deletion_protection
  backup_retention_period   = var.backup_retention_period
  copy_tags_to_snapshot     = true
  skip_final_snapshot       = false
  final_snapshot_identifier = "${var.cluster_identifier}-final"

  dynamic "serverlessv2_scaling_configuration" {
    for_each = var.instance_class == "db.serverless" ? [1] : []

    content {
      min_capacity = var.min_capacity
      max_capacity = var.max_capacity
    }
  }

  dynamic "s3_import" {
    for_each = var.s3_import[*]

    content {
      source_engine         = "mysql"
      source_engine_version = s3_import.value.source_engine_version
      bucket_name           = s3_import.value.bucket
      bucket_prefix         = s3_import.value.prefix
      ingestion_role        = aws_iam_role.import[0].arn
    }
  }

  # The import starts at once, so the role must already be able to read.
  depends_on = [aws_iam_role_policy.import]

  lifecycle {
    # An import happens once. Changing or removing it later must not replace the cluster.
    ignore_changes = [s3_import]

    precondition {
      condition     = var.s3_import == null || local.is_mysql
      error_message = "Only aurora-mysql can import from S3. Change engine, or remove s3_import."
    }

    precondition {
      condition     = local.is_mysql == can(regex("^[58]\\.", local.engine_version))
      error_message = "engine_version is of the other engine. Use one such as 17.5 for PostgreSQL, or 8.0 for MySQL."
    }
  }
}

resource "aws_rds_cluster_instance" "this" {
  count = var.instances

  identifier           = "${var.cluster_identifier}-${count.index + 1}"
  cluster_identifier   = aws_rds_cluster.this.id
  engine               = aws_rds_cluster.this.engine
  instance_class       = var.instance_class
  db_subnet_group_name = aws_db_subnet_group.this.name
  publicly_accessible  = false
}
