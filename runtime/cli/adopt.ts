import type { Answer } from '../../functions/adopt/index.ts';
import type { Step } from '../../shared/engine/adopt/survey.ts';
import type { Env } from '../../shared/util/env.ts';
import type { Outcome } from '../invocation/call.ts';
import { counted } from './output.ts';
import { runWriting, type WriteFlags } from './writing.ts';

interface AdoptFlags extends WriteFlags {
  writtenBy: string[];
  yes?: boolean;
}

const FATES: Record<Step['fate'], string> = {
  kept: 'it stays',
  retracted: 'it is false, and goes',
  merged: 'it is merged, with its curation',
  waits: 'it stays as it is until its job has run again',
};

export function adopt(env: Env, { writtenBy, yes = false, dryRun, json }: AdoptFlags): Promise<number> {
  return runWriting(
    env,
    { json, dryRun: dryRun || !yes },
    {
      unit: 'entities',
      skipsReconcile: true,
      // `yes` is passed in a dry run too: it then also plans each write, which takes much memory on a large catalog.
      run: (backend, watcher): Promise<Outcome> => backend.call('adopt', { writtenBy, yes }, watcher),
      before: (outcome): string[] => planLines(outcome as Outcome & Answer),
      summary: (outcome): string => summaryOf(outcome as Outcome & Answer),
      result({ plan }, changes): string | undefined {
        if ((plan as Step[]).length === 0 || changes > 0) return undefined;
        return yes ? 'nothing to write yet' : 'nothing was changed. Add --yes to act';
      },
    },
  );
}

function planLines({ plan, adopted, doubtful }: Answer): string[] {
  const more = adopted.edge + adopted.pipeline + adopted.table - plan.length;
  const lines = plan.flatMap(({ type, name, fate, details }) => [
    `adopt ${type} ${name}: ${FATES[fate]}`,
    ...details.map((line) => `    ${line}`),
  ]);
  const spared = `${counted(doubtful, 'table')} may be a crawler's: left alone, except for one that proves to be a duplicate`;
  return [...lines, ...(more > 0 ? [`and ${more} more`] : []), ...(doubtful > 0 ? [spared] : [])];
}

function summaryOf({ acted, adopted, plan }: Answer): string {
  if (plan.length === 0) return 'Nothing to adopt';
  const counts = Object.entries(adopted).map(([type, count]) => counted(count, type));
  return `${acted ? 'Adopted' : 'Would adopt'} ${counts.join(', ')}`;
}
