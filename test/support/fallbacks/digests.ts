/** By the path of upstream's file: the digest of Slipway's equivalent, from when the two last matched. */
export const DIGESTS = {
  "aws-load-balancer-controller/iam_policy.json": "f5626e1223251d1b",
  "strimzi/crds/04-Crd-kafkatopic.yaml": "c612cc227d9740b4",
  "terraform-operator/crds/run.terraform-operator.io_terraforms.yaml": "0f83d26d49a6cab4",
};
