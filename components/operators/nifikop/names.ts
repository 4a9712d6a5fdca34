export const NIFI_GROUP = "nifi.konpyutaika.com";
export const NIFI_API = `${NIFI_GROUP}/v1`;

/** NiFiKop sets this label on a user, group, registry, context or flow as the last step of a successful reconcile. */
export const SYNCED_LABEL = "nifiCluster";
/** An annotation that holds a hash of a NifiCluster's spec. NiFiKop copies it from the spec to the Service. */
export const SPEC_DIGEST = "slipway/spec";
