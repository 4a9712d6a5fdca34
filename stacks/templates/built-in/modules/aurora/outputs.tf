output "endpoint" {
  description = "The writer's host name."
  value       = aws_rds_cluster.this.endpoint
}

output "reader_endpoint" {
  description = "The readers' host name."
  value       = aws_rds_cluster.this.reader_endpoint
}

output "port" {
  description = "The port of both."
  value       = aws_rds_cluster.this.port
}

output "database_name" {
  description = "The first database."
  value       = aws_rds_cluster.this.database_name
}

output "master_secret_arn" {
  description = "Where RDS keeps the password, which it rotates. Empty if one was given."
  value       = try(aws_rds_cluster.this.master_user_secret[0].secret_arn, "")
}

output "security_group_id" {
  description = "The cluster's security group."
  value       = aws_security_group.this.id
}
