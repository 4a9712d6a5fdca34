// Prints which cluster a provider's stored settings reach. It is a program, so that it has the call's own environment.
import { text } from "node:stream/consumers";
import { connect, connectToCloud, IN_CLUSTER } from "../../components/cluster/connection";
import { existing } from "../../components/cluster/existing";
import { folderOrigin } from "../../components/config/origin";
import { ConfigError, type Problem } from "../../components/config/problems";

export interface ProviderInputs {
  kubeconfig?: string;
  context?: string;
}

export type Probed = { server: string; uid: string } | { problems: readonly Problem[] };

async function probe({ kubeconfig = "", context }: ProviderInputs): Promise<Probed> {
  const origin = folderOrigin(process.cwd());
  const given = context === undefined ? { inCluster: true } : { context, kubeconfig: kubeconfig || undefined };
  const { reached } =
    context !== undefined || kubeconfig === IN_CLUSTER
      ? connect(existing.schema.parse({ type: "existing", ...given }), origin)
      : connectToCloud(kubeconfig, "", Promise.resolve([]), origin);
  try {
    const { api, uid = "" } = (await reached) ?? {};
    return { server: api?.server ?? "", uid };
  } catch (error) {
    if (error instanceof ConfigError) return { problems: error.problems };
    throw error;
  }
}

void text(process.stdin).then(async (input) =>
  console.log(JSON.stringify(await probe(JSON.parse(input) as ProviderInputs))),
);
