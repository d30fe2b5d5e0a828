import { TooLarge } from '../../../events/errors.ts';
import { MOST_DATASETS, TOO_MANY_DATASETS } from '../../../events/limits.ts';
import { checkpoints } from '../../../shared/claims/checkpoint.ts';
import type { Dataset } from '../../../shared/claims/dataset.ts';
import type { Context } from '../../../shared/function.ts';
import { CachingReader } from '../../../shared/ledger/caching-reader.ts';
import type { AddressKind } from '../../../shared/resolver/environments.ts';
import { ENVIRONMENTS, isOurAddress, readEnvironments } from '../../../shared/resolver/environments.ts';
import { placeIdentities } from '../../../shared/sources/openlineage/place.ts';
import { unique } from '../../../shared/util/collections.ts';
import { APPLIED_RULES } from '../../../shared/withdrawal/apply-rules.ts';
import type { EventDatasets } from './datasets.ts';
import { tracedDatasets } from './sources.ts';

/** Assigns each of an event's datasets to its environment, in place. `stated` is shared by one batch of events. */
export async function placeDatasets(
  { clients, engine }: Context,
  datasets: EventDatasets,
  stated: Map<Dataset, string>,
): Promise<void> {
  const given = unique(
    [...datasets.inputs, ...datasets.outputs, ...(await tracedDatasets(datasets))].map(({ identity }) => identity),
  );
  if (given.length > MOST_DATASETS) throw new TooLarge(TOO_MANY_DATASETS);
  let placed = await placeIdentities(clients, given, stated);
  if (placed.environments) {
    // Decide again under a lock, or two workers could each record their own address as the first one seen.
    await engine.stage(ENVIRONMENTS, async () => {
      const ledger = new CachingReader(engine.ledger);
      const before = await readEnvironments(ledger);
      placed = await placeIdentities({ ...clients, ledger }, given, stated);
      const state = placed.environments ?? before;
      const checkpoint = { key: ENVIRONMENTS, state };
      if (clients.ledger instanceof CachingReader) clients.ledger.assume(checkpoints, checkpoint);
      const isKept = (kind: AddressKind, host: string): boolean =>
        isOurAddress(clients.config, state, `hive://${host}`, kind) || !!state.ours[kind]?.includes(host);
      const hasLost = Object.entries(before.ours).some(
        ([kind, hosts]) => !hosts.every((host) => isKept(kind as AddressKind, host)),
      );
      return { checkpoints: [checkpoint, ...(hasLost ? [{ key: APPLIED_RULES, state: undefined }] : [])] };
    });
  }
  for (const [index, identity] of given.entries()) Object.assign(identity, placed.identities[index]);
}
