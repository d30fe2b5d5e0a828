import type { Dataset } from '../../claims/dataset.ts';
import { claimsMentioning } from '../../claims/store.ts';
import { type Scopes, witnessesAmong } from '../../claims/witnesses.ts';
import type { LedgerReader } from '../../ledger/ledger.ts';
import { unique } from '../../util/collections.ts';
import type { Session } from '../state/session.ts';

/** Fewer claims than this are read as quickly as their witnesses. */
const MANY_CLAIMS = 4;

function keyOf(dataset: Dataset): string {
  return `witnesses ${dataset}`;
}

export function hasWitnesses({ memory }: Session, dataset: Dataset): boolean {
  return memory.has(keyOf(dataset));
}

/** For each affirmed dataset whose witnesses this process remembers: those, and the scopes that affirmed it. */
export async function witnessesOf({ memory }: Session, affirmed: Scopes): Promise<Scopes> {
  const all = new Map<Dataset, string[]>();
  for (const [dataset, scopes] of affirmed) {
    const known = (await memory.get(keyOf(dataset))) as string[] | undefined;
    if (known) all.set(dataset, unique([...scopes, ...known]));
  }
  return all;
}

/** `view` must show all the claims on the dataset. */
export async function noteWitnesses({ memory }: Session, view: LedgerReader, dataset: Dataset): Promise<void> {
  const claims = await claimsMentioning(view, 'subject', [dataset]);
  if (claims.length >= MANY_CLAIMS) memory.set(keyOf(dataset), Promise.resolve(witnessesAmong(claims, dataset)));
}
