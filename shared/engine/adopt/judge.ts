import { type EntityName, entityKey } from '../../catalog/entities.ts';
import { splitFqn } from '../../catalog/fqn.ts';
import { baseOf, type Dataset, parseDataset } from '../../claims/dataset.ts';
import { mentionsOf } from '../../claims/store.ts';
import { appliedEdges, appliedEntities, edgeKey } from '../../ownership/last-applied.ts';
import { bindings } from '../../resolver/binding.ts';
import { groupBy, uniqueBy } from '../../util/collections.ts';
import { claimedEdges } from '../apply/incoming-edges.ts';
import { downstreamOf } from '../moves/dependents.ts';
import type { Session } from '../state/session.ts';
import type { AdoptedEdge, AdoptedEdges } from './adoption.ts';
import type { Jobs } from './jobs.ts';

type Claimed = Awaited<ReturnType<typeof claimedEdges>>[number];

/** What our claims say of an adopted edge. It has no verdict until the job that drew it has run again. */
export interface Verdict {
  edge: AdoptedEdge;
  /** Some claim states the edge. */
  stands: boolean;
  /** Whether the job's events carry mappings and SQL at all. If not, the feeder's are the best available. */
  carries: { mappings: boolean; sql: boolean };
  /** What the feeder had, and what our claims have in its place. */
  twins: [theirs: EntityName, ours: EntityName][];
}

/** The verdicts on the adopted edges that our claims can judge so far. Writes nothing. */
export async function judge(session: Session, jobs: Jobs, adopted: AdoptedEdges): Promise<Verdict[]> {
  const claimed = await claimsInto(session, adopted.to);
  const verdicts: Verdict[] = [];
  for (const edge of adopted.edges) {
    const own = await ofItsJob(jobs, adopted, edge, claimed);
    const verdict =
      own.length > 0
        ? await byOutput(session, jobs, edge, own, claimed)
        : await byNamesake(session, jobs, adopted.to, edge, claimed);
    if (verdict) verdicts.push(verdict);
  }
  return verdicts;
}

async function claimsInto(session: Session, entity: EntityName): Promise<Claimed[]> {
  const bound = await session.ledger.inGroups(bindings, [entityKey(entity)]);
  const datasets = bound.map(({ dataset }) => dataset);
  return datasets.length > 0 ? claimedEdges(session, datasets) : [];
}

function isFrom({ from }: Claimed, origin: EntityName): boolean {
  return from !== undefined && entityKey(from) === entityKey(origin);
}

/** The claims on this output by the job that drew the edge, once that job has had a complete run. */
async function ofItsJob(
  jobs: Jobs,
  { edges }: AdoptedEdges,
  edge: AdoptedEdge,
  claimed: Claimed[],
): Promise<Claimed[]> {
  const { drawnBy } = edge;
  const siblings = edges.filter((other) => other.drawnBy === drawnBy);
  const found: Claimed[] = [];
  for (const [job, own] of groupBy(claimed, ({ fact }) => fact.pipeline ?? '')) {
    // A pipeline whose name matches no known namespace is matched to a job by the edges that they share.
    const shares = (): boolean => own.some((one) => siblings.some(({ from }) => isFrom(one, from)));
    const drewIt = drawnBy === undefined || jobs.mayBe(drawnBy, job) || (!jobs.named(drawnBy) && shares());
    if (job !== '' && drewIt && (await jobs.hasRun(job, own[0].fact.at, edge.at))) found.push(...own);
  }
  return found;
}

/** Judges an edge whose job has written the same output: it stands only if its input is claimed too. */
async function byOutput(
  { ledger }: Session,
  jobs: Jobs,
  edge: AdoptedEdge,
  own: Claimed[],
  claimed: Claimed[],
): Promise<Verdict | undefined> {
  const stands = claimed.some((one) => isFrom(one, edge.from));
  const ends = await ledger.getAll(
    appliedEntities,
    own.flatMap(({ from }) => (from ? [entityKey(from)] : [])),
  );
  const live = ends.filter((end) => end.live).map(({ entity }) => entity);
  // An input that is not resolved to a live entity yet may be this edge's origin.
  const mayBeIt = (one: Claimed): boolean => {
    const parsed = parseDataset(baseOf(one.origin));
    const isPlaced = live.some((entity) => isFrom(one, entity));
    return !isPlaced && (parsed.kind !== 'name' || sameTableName(parsed.name, edge.from.fqn));
  };
  if (!stands && own.some(mayBeIt)) return undefined;
  const [namesake, rival] = stands ? [] : live.filter(({ fqn }) => sameTableName(fqn, edge.from.fqn));
  return {
    edge,
    stands,
    carries: { mappings: own.some(({ fact }) => fact.mappings.length > 0), sql: own.some(({ fact }) => fact.sql) },
    twins: [...(namesake && !rival ? [twin(edge.from, namesake)] : []), ...pipelineTwins(jobs, edge, own)],
  };
}

/** Judges an edge false if its job wrote from that input to another table of the same name, and not to this one. */
async function byNamesake(
  session: Session,
  jobs: Jobs,
  to: EntityName,
  edge: AdoptedEdge,
  claimed: Claimed[],
): Promise<Verdict | undefined> {
  const { ledger } = session;
  const { from, drawnBy } = edge;
  if (claimed.some((one) => isFrom(one, from))) return undefined;
  const named = drawnBy === undefined ? undefined : jobs.named(drawnBy);
  const outputs = [...(await downstreamOf(ledger, [from])), ...(await outputsOf(session, named ?? []))];
  const namesakes = outputs.filter(({ fqn }) => fqn !== to.fqn && fqn !== from.fqn && sameTableName(fqn, to.fqn));
  for (const output of uniqueBy(namesakes, entityKey)) {
    for (const one of await claimsInto(session, output)) {
      const [job, origin] = [one.fact.pipeline, one.from];
      if (!job || !origin || !sameSchemaAndName(origin.fqn, from.fqn)) continue;
      const drawn = await ledger.get(appliedEdges, edgeKey({ from: origin, to: output }));
      // With no job name to go by: if the feeder never drew the edge to the namesake, it drew this one instead.
      const drewIt = (drawnBy !== undefined && jobs.mayBe(drawnBy, job)) || (!named && !drawn?.authors);
      if (!drawn || !drewIt || !(await jobs.hasRun(job, one.fact.at, edge.at))) continue;
      const twins = [twin(to, output), twin(from, origin), ...pipelineTwins(jobs, edge, [one])];
      return { edge, stands: false, carries: { mappings: true, sql: true }, twins };
    }
  }
  return undefined;
}

async function outputsOf({ ledger }: Session, jobs: Dataset[]): Promise<EntityName[]> {
  const datasets = (await mentionsOf(ledger, 'upstream', jobs)).map(({ dataset }) => dataset);
  return (await ledger.getAll(bindings, datasets)).map(({ entity }) => entity);
}

function pipelineTwins(jobs: Jobs, { drawnBy }: AdoptedEdge, own: Claimed[]): Verdict['twins'] {
  if (drawnBy === undefined) return [];
  const ours = own.find(({ fact }) => jobs.mayBe(drawnBy, fact.pipeline ?? ''))?.pipeline;
  return ours ? [twin({ type: 'pipeline', fqn: drawnBy }, ours)] : [];
}

function twin(theirs: EntityName, ours: EntityName): Verdict['twins'][number] {
  return [theirs, ours];
}

/** The schema and table name in an FQN, even where a feeder named the table after its path. */
function wordsOf(fqn: string): string[] {
  const tail = splitFqn(fqn.toLowerCase()).slice(-2).join('.');
  return tail.replaceAll('.db/', '.').split(/[./]/).slice(-2);
}

export function sameTableName(one: string, other: string): boolean {
  return wordsOf(one).at(-1) === wordsOf(other).at(-1);
}

export function sameSchemaAndName(one: string, other: string): boolean {
  return wordsOf(one).join('.') === wordsOf(other).join('.');
}

/** Feeders put a table that they cannot find into any schema whose name ends alike, or into the default one. */
export function mayBeStubOf(stub: string, table: string): boolean {
  const [schema = ''] = wordsOf(stub);
  return sameTableName(stub, table) && (schema === 'default' || schema.endsWith(wordsOf(table)[0] ?? ''));
}
