// The component package's entry, which Pulumi calls. `slipway:index:Platform` is the library's own, with the same URNs.
import * as pulumi from "@pulumi/pulumi";
import * as library from "../components";
import { mapValues } from "../components/core/config/values";
import { componentProvider } from "./provider";

const serve = (): Promise<void> => pulumi.provider.main(componentProvider, process.argv.slice(2));

// It is `main`, so requiring the folder by its path gives the library too. Not enumerably, or Pulumi would infer a schema.
export = Object.defineProperties(
  serve,
  mapValues<unknown, PropertyDescriptor>({ ...library }, (value) => ({ value })),
);
