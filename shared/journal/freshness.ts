import { groupBy } from '../collections.ts';
import type { LedgerReader } from '../ledger/ledger.ts';
import { Shelf } from '../ledger/shelf.ts';

/** The latest run of a function that ended in one way. Each way has its own row, so workers write without reading. */
export interface Sighting {
  functionName: string;
  outcome: 'unchanged' | 'changed' | 'failed';
  at: number;
  /** From the event's own time until the run ended. */
  delayMs: number;
  subject?: string;
  reason?: string;
}

export const sightings: Shelf<Sighting> = new Shelf<Sighting>(
  'freshness',
  ({ functionName, outcome }) => `${functionName} ${outcome}`,
);

export interface Freshness {
  lastEvent?: Sighting;
  lastChange?: Sighting;
  lastFailure?: Sighting;
}

/** By the name of each function that has run. */
export async function readFreshness(ledger: LedgerReader): Promise<Map<string, Freshness>> {
  const all: Sighting[] = [];
  for await (const sighting of ledger.scan(sightings)) all.push(sighting);
  all.sort((one, other) => other.at - one.at);
  return new Map(
    [...groupBy(all, ({ functionName }) => functionName)].map(([name, own]) => [
      name,
      {
        lastEvent: own[0],
        lastChange: own.find(({ outcome }) => outcome === 'changed'),
        lastFailure: own.find(({ outcome }) => outcome === 'failed'),
      },
    ]),
  );
}
