import * as z from 'zod';
import type { LakeEvent } from '../../events/envelope.ts';
import { isNessieEvent, NESSIE_KEY, NESSIE_REF_CHANGED, pollRequest } from '../../events/nessie.ts';
import type { LakeFunction, Timer } from '../../shared/function.ts';

const input = z.object({});

type Data = z.output<typeof input>;

export const nessie: LakeFunction<Data> = {
  name: 'nessie',
  summary: "Brings the Iceberg tables of Nessie's tracked refs up to date",
  eventType: NESSIE_REF_CHANGED,
  input,
  keyOf: (): string => NESSIE_KEY,
  coalesces: true,
  adapt: (event): LakeEvent[] | undefined =>
    isNessieEvent(event.data) ? [pollRequest('/lakeline/nessie')] : undefined,
  timers: ({ env }): Timer<Data>[] => (env.NESSIE_URL?.trim() ? [{ everyMs: 5000, data: {} }] : []),
  run: async (): Promise<object> => ({ refs: [] }),
};
