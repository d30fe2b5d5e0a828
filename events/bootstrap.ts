import * as z from 'zod';
import { createEvent, type LakeEvent } from './envelope.ts';

export const BOOTSTRAP_REQUESTED = 'io.lakeline.bootstrap.requested';

/** CDEvents, which delivery tools send once a release is out. The type ends in the version of the specification. */
const RELEASED = /^dev\.cdevents\.service\.(deployed|upgraded|rolledback)\.\d/;

const label = z.string().max(253);

/** `release` only labels the summary. What is set up comes from the config file, never from an event. */
export const bootstrapRequest = z.preprocess(
  (data) => data ?? {},
  z.object({
    release: z
      .object({
        name: label.optional(),
        namespace: label.optional(),
        revision: z.coerce.number().int().nonnegative().optional(),
        chart: label.optional(),
      })
      .optional(),
  }),
);

export type BootstrapRequest = z.output<typeof bootstrapRequest>;

/** The request that another tool's release event amounts to; undefined for any other event. */
export function requestForRelease({ type, id, source, subject }: LakeEvent): LakeEvent<BootstrapRequest> | undefined {
  if (!RELEASED.test(type)) return undefined;
  const data = { release: { name: label.safeParse(subject).data } };
  return createEvent({ type: BOOTSTRAP_REQUESTED, id, source, key: 'bootstrap', data });
}
