variable "bucket" {
  description = "The bucket's name. Changing it replaces the bucket."
  type        = string
}

variable "region" {
  description = "The AWS region."
  type        = string
}

variable "kms_key_arn" {
  description = "Without it, S3 uses its own key."
  type        = string
  default     = null
}

variable "keep_old_versions_days" {
  description = "How long an overwritten or deleted object can be brought back."
  type        = number
  default     = 90
}

variable "tags" {
  description = "Tags for the bucket."
  type        = map(string)
  default     = {}
}
