import type { Checkpoint } from '../../shared/claims/checkpoint.ts';
import type { Problem } from '../../shared/claims/problems.ts';
import type { Context } from '../../shared/function.ts';
import type { Artifacts } from '../../shared/sources/dbt/artifacts.ts';
import { chunksOf } from '../../shared/util/collections.ts';
import { listWrongDates, reconcileDates } from './dates.ts';
import { elsewhereIn, elsewhereProblem } from './environment.ts';
import { learn, type Memory, memoryWrites, onlyNodesOf, recall } from './memory.ts';
import { Naming } from './naming.ts';
import { type Invocations, invocationsIn, runsWithdrawn } from './pipeline.ts';
import type { Setup } from './project.ts';
import { testsIn } from './test-records.ts';

const NODES_IN_COMMIT = 500;

/** All that is still needed of a run once it is in its project's memory. */
export interface Learned {
  memory: Memory;
  /** The project has a newer manifest. */
  superseded: boolean;
  tests: ReturnType<typeof testsIn>;
  invocations: Invocations;
}

interface Refused {
  memory: Memory;
  refusal: Problem;
}

/** Gives the artifacts once, and then lets go of them: they take as much room again as the project's memory. */
export function handingOver(artifacts: Artifacts | undefined): () => Artifacts {
  return () => {
    const given = artifacts;
    artifacts = undefined;
    if (!given) throw new Error('The artifacts of this run have been taken already');
    return given;
  };
}

/** Merges a run into the memory of its locked project, and stores that. Another environment's run is only listed. */
export async function learnRun(context: Context, take: () => Artifacts, setup: Setup): Promise<Learned | Refused> {
  const merged = await mergeRun(context, take, setup);
  if ('refusal' in merged) return merged;
  for (const checkpoints of merged.commits)
    await context.engine.apply(`${setup.project.key}, memory`, async () => ({ checkpoints }));
  return merged.learned;
}

async function mergeRun(
  context: Context,
  take: () => Artifacts,
  { project, options }: Setup,
): Promise<{ learned: Learned; commits: Checkpoint[][] } | Refused> {
  const { clients, engine } = context;
  const read = take();
  const before = await recall(clients.ledger, project, read.manifest);
  const elsewhere = elsewhereIn(before, read);
  if (before && elsewhere && !elsewhere.takesOver) {
    const { subject, problem } = elsewhereProblem(project, elsewhere);
    await engine.apply(subject, async () => ({ problems: [problem] }));
    return { memory: before, refusal: problem };
  }
  if (elsewhere) await engine.apply(`${project.key}, runs`, () => runsWithdrawn(clients.ledger, project));
  const { known, artifacts, dates } = reconcileDates(before && elsewhere ? onlyNodesOf(before) : before, read);
  await listWrongDates(context, project, before, read);
  const memory = { ...learn(known, artifacts, options), dates };
  const writes = memoryWrites(project, before, memory);
  // A run that breaks off between commits is learned again. Times that have moved would not move again.
  const size = known === before ? memory.left.length + NODES_IN_COMMIT : writes.length;
  const learned = {
    memory,
    superseded: artifacts.manifest.at < memory.at,
    tests: testsIn(artifacts, new Naming(clients.config, project.service)),
    invocations: invocationsIn(artifacts),
  };
  return { learned, commits: chunksOf(writes, size) };
}
