// An application that gives each team a NiFi. Each is a stack of its own, and all share one NiFiKop.
import { deploy, type Config } from "slipway/automation";

const project = "flows";

/** `teams` is every team, as NiFiKop watches just these namespaces. Gives each team's address, or its error. */
export async function deployTeams(
  teams: string[],
  { cluster, operators }: Pick<Config, "cluster" | "operators">,
): Promise<Record<string, string | Error | undefined>> {
  const nifikop = { ...operators?.nifikop, install: true, watchNamespaces: teams.map((team) => `team-${team}`) };
  await deploy({ project, stack: "operators", config: { cluster, operators: { ...operators, nifikop } } });

  const results = teams.map(async (team) => [team, await deployTeam(team, cluster).catch((error: Error) => error)]);
  return Object.fromEntries(await Promise.all(results));
}

async function deployTeam(team: string, cluster: Config["cluster"]): Promise<string | undefined> {
  const { outputs } = await deploy({
    project,
    stack: `team-${team}`,
    config: {
      cluster,
      operators: { nifikop: { install: false }, "cert-manager": { install: false } },
      workloads: { nifi: { type: "nifi", namespace: `team-${team}`, version: "2.6.0" } },
    },
  });
  return outputs.workloads.nifi?.address;
}
