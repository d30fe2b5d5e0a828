import { url } from '../../catalog/api.ts';
import type { EntityName } from '../../catalog/entities.ts';
import { lastName } from '../../catalog/fqn.ts';
import { type Dataset, parseDataset } from '../../claims/dataset.ts';
import { gather, ofKind } from '../../claims/gather.ts';
import { type RunRecord, records } from '../../claims/record.ts';
import { bindings } from '../../resolver/binding.ts';
import { steadyJob } from '../../sources/openlineage/names.ts';
import { chunksOf } from '../../util/collections.ts';
import type { Session } from '../state/session.ts';

const DAY_MS = 24 * 60 * 60 * 1000;

/** The prefix of every job's dataset key. */
const JOB_PREFIX = '["job"';

interface KnownJob {
  entity: EntityName;
  name: string;
  tasks: Set<string>;
}

/** Normalizes a name, since feeders differ in the characters that they escape. */
function plain(name: string): string {
  return name.replace(/[^a-zA-Z0-9]/g, '_').toLowerCase();
}

/** The root jobs that we have heard from, and which of them a feeder's pipeline stands for. */
export class Jobs {
  private readonly jobs: Map<Dataset, KnownJob> = new Map();
  /** Root jobs by namespace, then by their own name or a child job's. */
  private readonly index: Map<string, Map<string, Set<Dataset>>> = new Map();
  private readonly runs: Map<string, Promise<RunRecord['status'][] | undefined>> = new Map();

  private constructor(private readonly session: Session) {}

  static async load(session: Session): Promise<Jobs> {
    const jobs = new Jobs(session);
    const entities = new Map<Dataset, EntityName>();
    for await (const { dataset, entity } of session.ledger.scan(bindings, JOB_PREFIX)) entities.set(dataset, entity);
    for (const chunk of chunksOf([...entities.keys()], 100)) {
      for (const { dataset, tasks } of ofKind(await gather(session.ledger, chunk), 'job')) {
        const names = tasks.map(({ name }) => name);
        jobs.add(dataset, entities.get(dataset) as EntityName, names);
      }
    }
    return jobs;
  }

  entityOf(job: Dataset): EntityName | undefined {
    return this.jobs.get(job)?.entity;
  }

  /**
   * The root jobs that a pipeline's name matches. Feeders call a pipeline `<namespace>-<job>`, for a root job, a child
   * job or one run of either. Undefined when the name starts with no namespace that we know.
   */
  named(pipeline: string): Dataset[] | undefined {
    const name = lastName(pipeline);
    const within = [...this.index].filter(([namespace]) => plain(name).startsWith(`${namespace}_`));
    const found = within.flatMap(([namespace, names]) => [
      ...(names.get(this.steady(name.slice(namespace.length + 1))) ?? []),
    ]);
    return within.some(([namespace]) => name[namespace.length] === '-') || found.length > 0 ? found : undefined;
  }

  /** Looser than `named`: also matches without the namespace, or by a child's name. Proof only with a shared output. */
  mayBe(pipeline: string, job: Dataset): boolean {
    const named = this.named(pipeline);
    const known = this.jobs.get(job);
    if (named?.length || !known) return named?.includes(job) ?? false;
    const name = lastName(pipeline);
    const endings = [...name.matchAll(/^|-/g)].map((dash) => this.steady(name.slice(dash.index + dash[0].length)));
    return endings[0] === known.name || endings.some((ending) => known.tasks.has(ending));
  }

  /** Whether the run that wrote at this time is complete: a partial or failed run proves no edge false. */
  async hasRun(job: Dataset, at: number, adoptedAt: number): Promise<boolean> {
    const key = `${at} ${job}`;
    if (!this.runs.has(key)) this.runs.set(key, this.runsBefore(job, at));
    const runs = await this.runs.get(key);
    // A stream never ends, and a job event has no run.
    const isStream = (started: number): boolean => Date.now() - Math.max(started, adoptedAt) > DAY_MS;
    const isWhole = ({ executionStatus, timestamp }: RunRecord['status']): boolean =>
      executionStatus === 'Successful' || (executionStatus === 'Pending' && isStream(timestamp));
    return runs !== undefined && (runs.length === 0 || runs.some(isWhole));
  }

  /** The job's run statuses from the two days up to `at`. Undefined while a status has yet to be sent. */
  private async runsBefore(job: Dataset, at: number): Promise<RunRecord['status'][] | undefined> {
    const { ledger, catalog } = this.session;
    const fqn = this.entityOf(job)?.fqn;
    if (fqn === undefined || (await ledger.inGroups(records, [job])).length > 0) return undefined;
    const path = url`/pipelines/${fqn}/status?startTs=${at - 2 * DAY_MS}&endTs=${at + 60_000}`;
    return (await catalog.get<{ data: RunRecord['status'][] }>(path))?.data;
  }

  private steady(name: string): string {
    return plain(steadyJob(this.session.config, { namespace: '', name }).name);
  }

  private add(job: Dataset, entity: EntityName, tasks: string[]): void {
    const parsed = parseDataset(job);
    if (parsed.kind !== 'job') return;
    const [namespace, name] = [plain(parsed.namespace), plain(parsed.name)];
    const children = tasks.map(plain);
    this.jobs.set(job, { entity, name, tasks: new Set(children) });
    const names = this.index.get(namespace) ?? new Map<string, Set<Dataset>>();
    this.index.set(namespace, names);
    for (const one of [name, ...children, ...children.map((child) => `${name}_${child}`)]) {
      names.set(one, (names.get(one) ?? new Set<Dataset>()).add(job));
    }
  }
}
