// Import this first in a program, to make the Pulumi SDK quicker. SLIPWAY_DEBUG=1 keeps its stack traces and debug log.
import { turnOffDebugAids } from "../components/pulumi/internals/debug-aids";

if (!process.env.SLIPWAY_DEBUG) turnOffDebugAids();
