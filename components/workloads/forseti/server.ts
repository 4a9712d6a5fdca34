// How Forseti's server is run, in a pod or on a VM.
export const SERVER_PORT = 50051;
export const DATABASE_PORT = 3306;
export const DATABASE = "forseti_security";
export const DATABASE_USER = "forseti_security_user";
export const SERVICES = ["explain", "inventory", "model", "notifier", "scanner", "server"];
export const PROXY_VERSION = "2.14.1";

/** The order of creation. The accounts, roles, buckets and database come first, at stage 0. */
export const STAGE = { inputs: 1, server: 2, clients: 3 };
