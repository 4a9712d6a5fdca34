// The entry that Pulumi calls when Slipway is used as a component package. It serves the library's `Platform`, so the
// URNs are the same.
import * as pulumi from "@pulumi/pulumi";
import * as library from "../components";
import { mapValues } from "../components/core/config/values";
import { componentProvider } from "./provider";

const serve = (): Promise<void> => pulumi.provider.main(componentProvider, process.argv.slice(2));

// This file is the package's `main`, so it also carries the library's exports for a `require` of the folder. They are
// not enumerable, because Pulumi would otherwise infer a schema from them.
export = Object.defineProperties(
  serve,
  mapValues<unknown, PropertyDescriptor>({ ...library }, (value) => ({ value })),
);
