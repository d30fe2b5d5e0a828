import type { Exists, Gone } from '../claims/claim.ts';
import type { Dataset } from '../claims/dataset.ts';
import { gather, ofKind } from '../claims/gather.ts';
import { mentionsOf } from '../claims/store.ts';
import type { LedgerReader } from '../ledger/ledger.ts';
import { looksLikeCopy } from './copies.ts';

const DAY_MS = 24 * 60 * 60 * 1000;

/**
 * Where a vanished log has moved to: the only other location with its table id and all of its commits. A backup or a
 * clone does not count.
 */
export async function successorOf(ledger: LedgerReader, gone: Gone, wasNamed: boolean): Promise<Dataset | undefined> {
  const live = await mentionsOf(ledger, 'live', gone.identity ? [gone.identity] : []);
  const copies = ofKind(
    await gather(
      ledger,
      live.map(({ dataset }) => dataset),
    ),
    'exists',
  );
  const [successor, rival] = copies.filter((copy) => copy.identity === gone.identity && goesOn(gone, copy, wasNamed));
  return rival ? undefined : successor?.dataset;
}

function goesOn(gone: Gone, copy: Exists, wasNamed: boolean): boolean {
  const [old, log] = [gone.log, copy.log];
  // A fact stored by an earlier release has no log state, only the time of the last commit.
  if (!old || !log) return !old || copy.at >= (old.times.at(-1) ?? 0);
  const [ahead, lastCommitAt = 0] = [log.version - old.version, old.times.at(-1)];
  const atThatVersion = log.times.at(-1 - ahead);
  if (ahead < 0 || (atThatVersion === undefined ? log.since < lastCommitAt : atThatVersion !== lastCommitAt))
    return false;

  const folderOf = (location: string): string => location.slice(0, location.lastIndexOf('/'));
  const wereBothThere = log.since <= (gone.lastSeenAt ?? 0);
  if (!wereBothThere) return !looksLikeCopy(folderOf(copy.dataset), gone.dataset);
  const isOriginal =
    log.since < old.since || log.firstVersion > old.version || (!wasNamed && looksLikeCopy(gone.dataset, copy.dataset));
  const isMirror = ahead === 0 && gone.at - log.since > DAY_MS;
  return !isOriginal && !isMirror && !looksLikeCopy(copy.dataset, gone.dataset);
}

/** Every location that has or had this table id. */
export async function locationsOf(ledger: LedgerReader, identity: string): Promise<Dataset[]> {
  const mentions = await Promise.all([mentionsOf(ledger, 'live', [identity]), mentionsOf(ledger, 'gone', [identity])]);
  return mentions.flat().map(({ dataset }) => dataset);
}
