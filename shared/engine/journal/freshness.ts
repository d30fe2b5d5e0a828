import { Collection } from '../../ledger/collection.ts';
import type { LedgerReader } from '../../ledger/ledger.ts';
import { groupBy } from '../../util/collections.ts';

/** A function's latest run with one outcome. Each outcome has its own row, so workers write without reading. */
export interface Sighting {
  functionName: string;
  outcome: 'unchanged' | 'changed' | 'failed';
  at: number;
  /** From the event's own time until the run ended. */
  delayMs: number;
  subject?: string;
  reason?: string;
}

export const sightings: Collection<Sighting> = new Collection<Sighting>(
  'freshness',
  ({ functionName, outcome }) => `${functionName} ${outcome}`,
);

export interface Freshness {
  lastEvent?: Sighting;
  lastChange?: Sighting;
  lastFailure?: Sighting;
}

export function sentAt({ at, delayMs }: Sighting): number {
  return at - delayMs;
}

/** Freshness by function name. A dead letter that fails again does not count as its source's latest event. */
export async function readFreshness(ledger: LedgerReader): Promise<Map<string, Freshness>> {
  const all: Sighting[] = [];
  for await (const sighting of ledger.scan(sightings)) all.push(sighting);
  all.sort((one, other) => other.at - one.at);
  return new Map(
    [...groupBy(all, ({ functionName }) => functionName)].map(([name, own]) => [
      name,
      {
        lastEvent: own.find((one) => one.outcome !== 'failed' || own.every((other) => sentAt(other) <= sentAt(one))),
        lastChange: own.find(({ outcome }) => outcome === 'changed'),
        lastFailure: own.find(({ outcome }) => outcome === 'failed'),
      },
    ]),
  );
}
