import * as z from 'zod';
import type { LakeEvent } from '../../events/envelope.ts';
import { isJsonObject } from '../../events/json.ts';
import { isOpenLineage, OPENLINEAGE_FORWARD } from '../../events/openlineage.ts';
import { jsonWithoutSecrets, withoutSecrets } from '../../events/secrets.ts';
import type { LakeFunction } from '../../shared/function.ts';

type Data = Record<string, unknown>;

/** Strips credentials on arrival, so that they reach no topic, backlog or dead letter. */
const input = z.record(z.string(), z.unknown()).transform((event) => jsonWithoutSecrets(event) as Data);

/** A separate function, so that an outage of Marquez does not delay lineage. */
export const marquez: LakeFunction<Data> = {
  name: 'marquez',
  summary: 'Forwards one OpenLineage event to Marquez, without its credentials',
  eventType: OPENLINEAGE_FORWARD,
  input,
  keyOf: ({ job }): string =>
    isJsonObject(job) ? [job.namespace, job.name].map((part) => withoutSecrets(`${part}`)).join('/') : 'datasets',
  adapt(event, clients): LakeEvent[] | undefined {
    const forwards = clients.marquez && clients.config.marquez.forward && isOpenLineage(event.data);
    return forwards ? [{ ...event, id: `${event.id}-marquez`, type: OPENLINEAGE_FORWARD }] : undefined;
  },
  async run(event, { clients, dryRun }): Promise<undefined> {
    if (!clients.marquez) throw new Error('MARQUEZ_URL is not set where the marquez function runs');
    if (!dryRun) await clients.marquez.forward(event);
    return undefined;
  },
};
