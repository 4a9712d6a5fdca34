// The component package's entry, which Pulumi calls. `slipway:index:Platform` is the library's own, with the same URNs.
import * as pulumi from "@pulumi/pulumi";
import { componentProvider } from "./provider";

export = (): Promise<void> => pulumi.provider.main(componentProvider, process.argv.slice(2));
