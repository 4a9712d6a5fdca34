export const NIFI_GROUP = "nifi.konpyutaika.com";
export const NIFI_API = `${NIFI_GROUP}/v1`;

/** NiFiKop gives this label to a user, group, registry, context or flow as the last step of a successful round. */
export const SYNCED_LABEL = "nifiCluster";
/** An annotation that NiFiKop copies from a cluster's spec to its Service. */
export const SPEC_DIGEST = "slipway/spec";
