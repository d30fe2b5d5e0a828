import type { Change } from '../../shared/engine/state/session.ts';
import type { Removed } from '../../shared/engine/write/removals.ts';
import { removalsIn, removedBy } from '../../shared/engine/write/removals.ts';
import { counted } from './output.ts';

const MOST_NAMED = 20;
const NOUNS = { tables: 'table', columns: 'column', edges: 'edge', others: 'other asset' } as const;

/** What the changes remove, in one line. */
export function removalSummary(changes: Change[], dryRun: boolean): string {
  const removed = removedBy(changes);
  const lead = dryRun ? 'Would remove' : 'Removed';
  const kinds = (Object.keys(NOUNS) as (keyof Removed)[]).filter(
    (kind) => kind !== 'others' || removed.others.count > 0,
  );
  if (kinds.every((kind) => removed[kind].count === 0)) return `${lead} no table, column or edge`;
  const counts = kinds.map((kind) => counted(removed[kind].count, NOUNS[kind]));
  const curated = kinds.reduce((sum, kind) => sum + removed[kind].curated, 0);
  return `${lead} ${counts.join(', ')}: ${curated || 'none'} of them ${curated === 1 ? 'carries' : 'carry'} people's work`;
}

/** The summary, and the removals by name: those with people's work first. */
export function removalLines(changes: Change[], dryRun: boolean): string[] {
  const all = removalsIn(changes).sort((one, other) => Number(other.curated) - Number(one.curated));
  if (all.length === 0 && !dryRun) return [];
  const named = all
    .slice(0, MOST_NAMED)
    .map(({ type, name, curated }) => `${type} ${name}${curated ? ", with people's work" : ''}`);
  const more = all.length > MOST_NAMED ? [`and ${all.length - MOST_NAMED} more`] : [];
  return [removalSummary(changes, dryRun), ...[...named, ...more].map((line) => `    ${line}`)];
}
