import { entityKey } from '../../catalog/entities.ts';
import { splitFqn } from '../../catalog/fqn.ts';
import type { Claim, Fact } from '../../claims/claim.ts';
import type { Dataset } from '../../claims/dataset.ts';
import { hiveDataset, isLocation, parseDataset } from '../../claims/dataset.ts';
import { gather, ofKind, renamesOf } from '../../claims/gather.ts';
import { claimWrites } from '../../claims/store.ts';
import type { Write } from '../../ledger/store.ts';
import { bindings } from '../../resolver/binding.ts';
import { successorOf } from '../../resolver/successors.ts';
import { unique } from '../../util/collections.ts';
import type { Departure } from '../state/move.ts';
import type { Session } from '../state/session.ts';

/**
 * When a folder moves, its table also leaves its metastore name. That is stored as a rename, so that earlier facts
 * about the bare name follow the table, even if they arrive later. Returns the writes for renames not yet stored.
 */
export async function namesLeftBehind(
  { ledger, config }: Session,
  departures: Departure[],
): Promise<{ writes: Write[]; datasets: Dataset[] }> {
  const claims: Claim[] = [];
  for (const { from, to } of departures.filter((one) => one.to.evidence === 'moved' && isLocation(one.to.dataset))) {
    const gone = ofKind(await gather(ledger, [to.dataset]), 'gone').find(({ identity }) => identity);
    const successor = gone && (await successorOf(ledger, gone, true));
    // A location that has moved before only follows its table again.
    if (!gone || !successor || from.evidence === 'moved') continue;
    const [service, database, schema = '', table = ''] = splitFqn(from.entity.fqn);
    const bound = (await ledger.inGroups(bindings, [entityKey(from.entity)])).map(({ dataset }) => dataset);
    const names = unique([
      ...(service === config.services.hive && database === 'default' ? [hiveDataset(schema, table)] : []),
      ...bound.filter((dataset) => parseDataset(dataset).kind === 'name'),
    ]);
    const stored = await renamesOf(ledger, names);
    const facts = names
      .filter((name) => !stored.some(({ dataset, at }) => dataset === name && at === gone.at))
      .map((name): Fact => ({ kind: 'renamed', dataset: name, to: successor, at: gone.at, turn: gone.at }));
    if (facts.length > 0)
      claims.push({ scope: `${MOVED}${to.dataset} ${gone.at}`, source: 'storage', stamp: 1, facts });
  }
  const { writes, datasets } = await claimWrites(ledger, claims);
  return { writes, datasets };
}

/** The prefix of such a rename's scope. The old location follows it. */
export const MOVED = 'moved ';
