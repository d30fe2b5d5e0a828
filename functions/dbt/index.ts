import * as z from 'zod';
import {
  DBT_ARTIFACTS_CHANGED,
  type DbtArtifactsChanged,
  dbtEventsFor,
  isUnder,
  serviceName,
} from '../../events/dbt.ts';
import type { LakeEvent } from '../../events/envelope.ts';
import { InvalidInput } from '../../events/errors.ts';
import { s3Location } from '../../events/requests.ts';
import { objectChangesIn } from '../../events/s3.ts';
import { searched } from '../../shared/claims/checkpoint.ts';
import { checkBucket } from '../../shared/config/buckets.ts';
import type { Work } from '../../shared/engine/state/work.ts';
import type { EnvContext, LakeFunction } from '../../shared/function.ts';
import { excludedBy, isScratchLocation, SCRATCH } from '../../shared/resolver/exclusions.ts';
import { coveringLocation } from '../../shared/resolver/selection.ts';
import { readArtifacts } from '../../shared/sources/dbt/artifacts.ts';
import { type RunFolder, runFoldersAt } from '../../shared/sources/dbt/folders.ts';
import { SqlParser } from '../../shared/sql/parser.ts';
import { parseLocation } from '../../shared/storage/location.ts';
import { applyRun, type Job, withdrawProject } from './apply-project.ts';
import { forgetProjects, withdrawProjects } from './forget.ts';
import { handingOver } from './learn-run.ts';
import { setupFor } from './project.ts';
import { recheckProjects } from './recheck.ts';
import { parkForRetry } from './retry.ts';

export interface Answer {
  location: string;
  nodes: number;
  /** A run is `superseded` if its project has a newer manifest. A run of another environment has a `refusal`. */
  runs: { location: string; project: string | undefined; service: string; superseded: boolean; refusal?: string }[];
}

/** The parser is started before such a file is read, while there is room. */
const LARGE_FILE = 8 * 1024 * 1024;

const parser = new SqlParser();

export const dbt: LakeFunction<DbtArtifactsChanged, 'env'> = {
  name: 'dbt',
  summary: "Applies a dbt run's artifacts: models, lineage, descriptions, tags, owners and test results",
  needs: 'env',
  eventType: DBT_ARTIFACTS_CHANGED,
  input: z.object({
    location: s3Location.overwrite(parseLocation),
    service: serviceName.optional(),
    full: z.boolean().optional(),
  }),
  keyOf: ({ location }): string => location,
  coalesces: true,
  isHint: ({ location, service }, { dbt: { prefixes } }): boolean =>
    service === undefined && prefixes.some((prefix) => isUnder(location, prefix.location)),
  adapt(event, { config }): LakeEvent[] | undefined {
    const changes = objectChangesIn(event);
    const prefixes = config.dbt.prefixes.map(({ location }) => location);
    return changes && dbtEventsFor(changes, prefixes);
  },
  forget: forgetProjects,
  recheck: (held, context): Promise<string[]> => recheckProjects(held, context, (data) => dbt.run(data, context)),
  applyRules: (context): Promise<Work[]> =>
    withdrawProjects(
      context,
      'excluded',
      (_, folder) => coveringLocation(context.clients.config.exclude, folder) !== undefined,
    ),

  async run({ location, service, full }, given): Promise<Answer> {
    const context = full ? { ...given, manual: true } : given;
    const { clients, manual, fail } = context;
    checkBucket(clients.config, location);
    const folders = await runFoldersAt(clients.storage, location, manual);
    // For an event, a missing manifest is no error: it may arrive later, and then sends its own notification.
    if (given.manual && folders.length === 0)
      throw new InvalidInput(`There is no manifest.json in or under ${location}`);

    const failures: unknown[] = [];
    const onFailure = (subject: string, error: unknown): void => {
      failures.push(error);
      fail(subject, error);
    };
    const projects = new Map<string, number>();
    const runs: Answer['runs'] = [];
    for (const folder of folders) {
      const pattern = coveringLocation(clients.config.exclude, folder.location);
      if (pattern !== undefined || isScratchLocation(folder.location)) {
        context.exclude(folder.location, pattern === undefined ? SCRATCH : excludedBy(pattern));
        continue;
      }
      const apply = (): Promise<Answer['runs'][number]> =>
        applyFolder(folder, service, { context, parser, onFailure }, projects);
      await (folder.files.some(({ size }) => size > LARGE_FILE) ? parser.keptFor(apply) : apply()).then(
        (run) => runs.push(run),
        (error: unknown) => {
          if (folders.length === 1 || !(error instanceof InvalidInput)) throw error;
          onFailure(folder.location, error);
        },
      );
    }
    // Nobody reads the answer to an event, so throw to have the event retried or parked.
    if (!given.manual && failures.length > 0)
      throw failures.find((one) => !(one instanceof InvalidInput)) ?? failures[0];
    if (given.manual) {
      const checkpoints = [...projects.keys()].map((key) => searched(key, { kind: 'dbt', location, service }));
      await context.engine.apply(`dbt ${location}`, async () => ({ checkpoints }));
    }
    return { location, nodes: [...projects.values()].reduce((sum, count) => sum + count, 0), runs };
  },
};

/** `projects` collects the node count of each project that this call has applied. */
async function applyFolder(
  folder: RunFolder,
  service: string | undefined,
  tools: Omit<Job, 'comparesAll' | 'onSetback'> & { context: EnvContext },
  projects: Map<string, number>,
): Promise<Answer['runs'][number]> {
  const { context, onFailure } = tools;
  const { setup, date, take } = await readArtifacts(context.clients.storage, folder, onFailure).then(
    async (artifacts) => ({
      setup: await setupFor(context, artifacts, service),
      date: artifacts.dates.manifest,
      take: handingOver(artifacts),
    }),
  );
  const { project, misplaced } = setup;
  let setback: string | undefined;
  const onSetback = (reason: string): void => {
    setback = reason;
  };
  const job = { ...tools, onSetback, comparesAll: context.manual && !projects.has(project.key) };
  const { memory, refusal, superseded = false } = await applyRun(job, take, setup);
  if (setback) await parkForRetry(context, project, { location: folder.location, service }, setback);
  const run = { location: folder.location, project: project.name, service: project.service };
  if (refusal) return { ...run, superseded: false, refusal: `${refusal.message}. ${refusal.fix}` };
  if (misplaced) await withdrawProject(job, misplaced, date);
  projects.set(project.key, memory.nodes.size);
  return { ...run, superseded };
}
