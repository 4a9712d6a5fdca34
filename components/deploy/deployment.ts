// Everything that one cluster has been given, and the way to give it more.
import * as pulumi from "@pulumi/pulumi";
import type { Connection } from "../cluster/connection";
import { failWith, formatWarnings, Report, type Origin, type Problem } from "../config/problems";
import { replaceDeferred, sourceKey, stableJson, type Value } from "../config/values";
import { stackLabel } from "../plan/names";
import type { Identity, Plan, Step, Unit } from "../plan/types";
import type { Transform } from "./object";
import { Part } from "./part";
import { Registrar, type Target } from "./registrar";
import { registered } from "./settled";
import { survey, type Survey } from "./survey";

export function identityOf(platform: string): Identity {
  return { project: pulumi.getProject(), stack: pulumi.getStack(), platform };
}

/** Options that hold a resource back until `gate` ends, and for good if it fails. */
export function after(
  gate: Promise<unknown>,
  opts: pulumi.ComponentResourceOptions = {},
): pulumi.ComponentResourceOptions {
  return pulumi.mergeOptions(opts, { dependsOn: gate.then<pulumi.Resource[], never>(() => []) });
}

export class Inspector {
  private readonly warned = new Set<string>();

  constructor(
    readonly connection: Connection,
    readonly origin: Origin,
  ) {}

  /** Checks the cluster for these units, once the caller's own dependencies are there. */
  async inspect(plan: Plan, units: Unit[], { dependsOn }: pulumi.ResourceOptions = {}): Promise<Survey> {
    this.warn(plan.warnings);
    const [reached] = await Promise.all([this.connection.reached, registered(dependsOn ?? [])]);
    // In a preview, what those dependencies will make is not there yet.
    const lenient = dependsOn !== undefined && pulumi.runtime.isDryRun();
    const expectations = units
      .flatMap((unit) => unit.expectations)
      .map((one) => (lenient ? { ...one, soft: true } : one));
    const report = new Report(this.origin);
    const steps = units.flatMap((unit) => unit.steps);
    const result = await survey(reached?.api, { steps, expectations, label: stackLabel(plan.identity), report });
    this.warn(report.warnings);
    return result;
  }

  private warn(warnings: Problem[]): void {
    for (const line of formatWarnings(warnings).filter((line) => !this.warned.has(line))) {
      this.warned.add(line);
      void pulumi.log.warn(line);
    }
  }
}

export class Deployment {
  readonly parts = new Map<string, Part>();
  private readonly transforms = new Map<string, Transform | undefined>();
  private readonly registrar: Registrar;

  constructor(
    private readonly target: Target,
    readonly pinned: Promise<void>,
  ) {
    this.registrar = new Registrar(target);
  }

  /** What a longer plan adds. Whatever it would change of the steps that are registered already is refused. */
  additions(plan: Plan): Unit[] {
    return plan.units.flatMap((unit) => {
      const steps = unit.steps.filter((step) => {
        const known = this.registrar.steps.get(step.id);
        if (known && fingerprint(known) !== fingerprint(step)) {
          const fix = "create its component first, with the settings that later ones need, or use a Platform";
          failWith(
            this.target.origin,
            unit.path,
            `${step.id} is registered already, and a later component needs it to differ; ${fix}`,
          );
        }
        return !known;
      });
      const isNew = !this.parts.has(unit.id);
      return isNew || steps.length > 0 ? [{ ...unit, steps, expectations: isNew ? unit.expectations : [] }] : [];
    });
  }

  /** `own` is the component that the caller made for one of the units. The others get one under `parent`. */
  deploy(
    units: Unit[],
    inspected: Promise<Survey>,
    parent: Part,
    transform?: Transform,
    own?: { id: string; part: Part },
  ): void {
    const { name, cluster } = this.target;
    const survey = Promise.all([inspected, this.pinned]).then(([result]) => result);
    const gated = after(survey, { parent });
    for (const unit of units) {
      let part = this.parts.get(unit.id);
      if (!part) {
        part =
          unit.id === own?.id
            ? own.part
            : unit.kind === "namespace"
              ? cluster
              : new Part(unit.component, `${name}/${unit.name}`, gated);
        this.parts.set(unit.id, part);
        this.transforms.set(unit.id, !own || part === own.part ? transform : undefined);
        if (unit.secretValues) this.registrar.resolver.addSecrets(unit, part, survey);
      }
      for (const step of unit.steps)
        this.registrar.register(step, { part, survey, transform: this.transforms.get(unit.id) });
    }
  }

  output(value: Value, inspected: Promise<Survey>): pulumi.Output<unknown> {
    return pulumi.output(this.registrar.resolver.resolve(value, { survey: inspected, as: "output" }));
  }
}

function fingerprint(step: Step): string {
  return stableJson(
    replaceDeferred(
      step.type === "object" ? step.manifest : step.type === "release" ? step.values : step.overlay,
      sourceKey,
    ),
  );
}
