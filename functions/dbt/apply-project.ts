import pMap from 'p-map';
import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Claim } from '../../shared/claims/claim.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import type { Problem } from '../../shared/claims/problems.ts';
import type { TestRecord } from '../../shared/claims/record.ts';
import { withOwnCases } from '../../shared/claims/test-cases.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import type { Context } from '../../shared/function.ts';
import type { Artifacts } from '../../shared/sources/dbt/artifacts.ts';
import type { FileDate } from '../../shared/sources/dbt/file-dates.ts';
import { levelsOf } from '../../shared/sources/dbt/levels.ts';
import { ParserGaveUp, type SqlParser } from '../../shared/sql/parser.ts';
import type { Expression } from '../../shared/sql/tree.ts';
import { chunksOf, digest, groupBy } from '../../shared/util/collections.ts';
import { Unavailable } from '../../shared/util/errors.ts';
import { claimOn, NodeFacts } from './claims.ts';
import type { Known } from './known.ts';
import { type Learned, learnRun } from './learn-run.ts';
import { type Memory, memoryWrites, recall, withNodes } from './memory.ts';
import { Naming } from './naming.ts';
import { PIPELINE, pipelineFindings, runsWithdrawn } from './pipeline.ts';
import type { Project, Setup } from './project.ts';
import { keeperOf } from './test-cases.ts';

const NODES_IN_CHUNK = 12;
const CHUNKS_AT_ONCE = 16;

export interface Job {
  context: Context;
  parser: SqlParser;
  /** Compare every node with the catalog, not only the nodes that changed since they were last applied. */
  comparesAll: boolean;
  onFailure(subject: string, error: unknown): void;
  /** Called when the parser times out or crashes on a model. A retry may succeed. */
  onSetback(reason: string): void;
}

interface Applied {
  memory: Memory;
  superseded?: boolean;
  refusal?: Problem;
}

/**
 * Merges one folder into its project's memory, and applies the result. The project's lock is held to the end, so a call
 * that waited for another returns only when both are done. Another environment's run is only listed as a problem.
 */
export async function applyRun(job: Job, take: () => Artifacts, setup: Setup): Promise<Applied> {
  const [{ engine }, { project }] = [job.context, setup];
  return engine.apply(project.key, async (): Promise<Findings & Applied> => {
    // The memory is stored before any claim, so that a crash leaves no claim that the project does not know of.
    const learned = await learnRun(job.context, take, setup);
    if ('refusal' in learned) return learned;
    const { memory, superseded, invocations } = learned;
    const findings = await applyNodes(job, project, learned);
    await eachChunk(job, project, [PIPELINE], async () => {
      await engine.apply(`${project.key}, runs`, () => pipelineFindings(job.context, project, memory, invocations));
    });
    const forgotten = memoryWrites(project, memory, { ...memory, left: await withdraw(job, project, memory.left) });
    return { ...findings, memory, superseded, checkpoints: [...(findings.checkpoints ?? []), ...forgotten] };
  });
}

/** Withdraws all of a project's claims, but only if `manifest` is its newest manifest. */
export async function withdrawProject(job: Job, project: Project, manifest: FileDate): Promise<void> {
  const { clients, engine } = job.context;
  await engine.apply(project.key, async (): Promise<Findings> => {
    const before = await recall(clients.ledger, project);
    const at = before?.dates?.guesses.find(({ id }) => id === manifest.id)?.at ?? manifest.statedAt;
    if (before?.at !== at) return {};
    const emptied = withNodes(before, before, new Map());
    await engine.apply(`${project.key}, memory`, async () => ({ checkpoints: memoryWrites(project, before, emptied) }));
    await engine.apply(`${project.key}, runs`, () => runsWithdrawn(clients.ledger, project));
    await withdraw(job, project, [PIPELINE]);
    const forgotten = memoryWrites(project, emptied, { ...emptied, left: await withdraw(job, project, emptied.left) });
    return { problems: [], checkpoints: [...forgotten, { key: appliedKey(project), state: undefined }] };
  });
}

async function applyNodes(job: Job, project: Project, { memory, superseded, tests }: Learned): Promise<Findings> {
  const { clients, progress } = job.context;
  const naming = new Naming(clients.config, project.service);
  const relations = [...memory.nodes.values()].flatMap(({ node }) => node.relation ?? []);
  const doubtful = await naming.doubtfulDatabases(clients, relations);
  const seen = await naming.tablesAround(clients, relations);
  const engine = job.context.engine.knowing(seen);
  const parse = (sql: string): Promise<Expression> =>
    job.parser.parse(sql, memory.adapter, job.context.manual).catch((error: unknown) => {
      if (error instanceof ParserGaveUp) job.onSetback(error.message);
      throw error;
    });
  const nodeFacts = new NodeFacts({ clients, parse, project, memory, naming, seen, doubtful });
  // An older run contributes only its test results, and only for tables that are still in the project.
  const named = await withOwnCases(clients.ledger, tests.records, (contest) => keeperOf(clients, project, contest));
  const unsent = groupBy(
    named.filter(({ result }) => result || !superseded),
    ({ dataset }) => dataset,
  );
  const problems = [...doubtful.values(), ...(superseded ? [] : tests.problems)];
  // Each file of a run sends a notification. These digests of the last applied nodes let repeats skip the catalog.
  const before = new Map(await readCheckpoint<[string, string][]>(clients.ledger, appliedKey(project)));
  const applied = new Map<string, string>();
  const settled = new Set<Dataset>();
  let done = 0;

  async function applyChunk(chunk: Known[]): Promise<void> {
    const [claims, records, marks]: [Claim[], TestRecord[], [string, string][]] = [[], [], []];
    for (const known of chunk) {
      const { id, relation } = known.node;
      const found = await nodeFacts.of(known);
      const dataset = relation ? naming.datasetOf(relation) : '';
      const own = unsent.get(dataset) ?? [];
      const mark = digest([found.facts, own]);
      problems.push(...found.problems);
      marks.push([id, mark]);
      if (!job.comparesAll && before.get(id) === mark) continue;
      claims.push(claimOn(project, id, found.facts));
      records.push(...own.map((record) => ({ ...record, origin: project.key })));
    }
    await engine.apply(`${project.key}: ${chunk[0]?.node.id}`, async () => ({
      claims,
      records,
      settled,
      askAgain: job.comparesAll,
    }));
    for (const [id, mark] of marks) applied.set(id, mark);
    for (const { facts } of claims) if (facts[0]) settled.add(facts[0].dataset);
    done += chunk.length;
    progress(done, memory.nodes.size);
  }

  for (const level of levelsOf(memory.nodes, ({ node }) => node.parents)) {
    await eachChunk(job, project, level, applyChunk);
  }
  return { problems, checkpoints: [{ key: appliedKey(project), state: [...applied] }] };
}

/** Withdraws the claims of these nodes. Returns the nodes for which that failed. */
async function withdraw(job: Job, project: Project, ids: string[]): Promise<string[]> {
  const standing = new Set(ids);
  await eachChunk(job, project, ids, async (chunk) => {
    const claims = chunk.map((id) => claimOn(project, id, []));
    await job.context.engine.apply(`${project.key}: ${chunk[0]}`, async () => ({ claims }));
    for (const id of chunk) standing.delete(id);
  });
  return [...standing];
}

/** A failed chunk stops no other. An outage stops all, after the running chunks end: they need the project's lock. */
async function eachChunk<Item>(
  job: Job,
  project: Project,
  items: Item[],
  task: (chunk: Item[]) => Promise<void>,
): Promise<void> {
  let stop: unknown;
  const attempt = async (chunk: Item[]): Promise<void> => {
    if (stop) return;
    await task(chunk).catch((error: unknown) => {
      if (error instanceof Unavailable || (error instanceof Error && error.name === 'AbortError')) stop = error;
      else job.onFailure(project.key, error);
    });
  };
  const size = Math.min(NODES_IN_CHUNK, Math.ceil(items.length / CHUNKS_AT_ONCE) || 1);
  await pMap(chunksOf(items, size), attempt, { concurrency: CHUNKS_AT_ONCE });
  if (stop) throw stop;
}

export function appliedKey({ key }: Pick<Project, 'key'>): string {
  return `dbt applied ${digest(key)}`;
}
