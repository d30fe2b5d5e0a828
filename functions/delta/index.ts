import * as z from 'zod';
import { createEvent, type LakeEvent } from '../../events/envelope.ts';
import { s3Location } from '../../events/requests.ts';
import { DELTA_LOG_CHANGED, deltaEventsFor, objectChangesIn } from '../../events/s3.ts';
import { checkpoints } from '../../shared/claims/checkpoint.ts';
import type { Fact } from '../../shared/claims/claim.ts';
import { checkBucket } from '../../shared/config/buckets.ts';
import { MOVED } from '../../shared/engine/moves/moved-names.ts';
import { indexReads } from '../../shared/engine/read/read-ahead.ts';
import type { Work } from '../../shared/engine/state/work.ts';
import type { LakeFunction } from '../../shared/function.ts';
import { whyLeftOut } from '../../shared/resolver/exclusions.ts';
import { coveringLocation } from '../../shared/resolver/selection.ts';
import { deltaScope } from '../../shared/sources/delta/last-read.ts';
import { parseLocation } from '../../shared/storage/location.ts';
import { otherLocations } from '../../shared/tracking/other-locations.ts';
import { recheckFolders } from '../../shared/withdrawal/recheck.ts';
import { forgetClaims, forgetLetters } from '../../shared/withdrawal/staging.ts';
import { type Look, lookAtLog } from './look.ts';

/** A sweep's event may wait, or be parked. After this long, what it saw in the catalog is asked again. */
const LISTED_MS = 60 * 60 * 1000;

const input = z.object({
  location: s3Location.overwrite(parseLocation),
  /** Set by a sweep, which also asks the catalog again what the table is called. */
  sweep: z.boolean().optional(),
  /** What that sweep saw in the catalog's lists. */
  listed: z.object({ unrecorded: z.literal(true).optional(), unchanged: z.string().optional() }).optional(),
});

type Data = z.output<typeof input>;

export const delta: LakeFunction<Data> = {
  name: 'delta',
  summary: "Reads a Delta table's log and brings its entity up to date",
  eventType: DELTA_LOG_CHANGED,
  input,
  keyOf: ({ location }): string => location,
  coalesces: true,
  isHint: ({ listed }): boolean => listed === undefined,
  urgent: true,
  brief: true,
  adapt(event): LakeEvent[] | undefined {
    const changes = objectChangesIn(event);
    return changes && deltaEventsFor(changes);
  },
  async forget(what, context): Promise<Work[]> {
    const covers = (location: string | undefined): boolean =>
      what.all || coveringLocation(what, location) !== undefined;
    const isMoveOf = (fact: Fact): boolean => fact.kind === 'renamed' && covers(fact.to);
    return [
      ...(await forgetClaims(context, deltaScope(''), ({ scope }) => covers(scope.slice(deltaScope('').length)))),
      ...(await forgetClaims(context, MOVED, ({ facts }) => facts.some(isMoveOf))),
      ...(await forgetLetters<Data>(context, 'delta', ({ location }) => covers(location))),
    ];
  },
  recheck: (held, context): Promise<string[]> =>
    recheckFolders(held, context, deltaScope, (location) => delta.run({ location, sweep: true }, context)),

  async run({ location, sweep, listed }, context): Promise<object> {
    const { clients, engine, manual } = context;
    const excluded = await whyLeftOut(clients, location);
    if (excluded) {
      context.exclude(location, excluded);
      return { location, version: null };
    }
    checkBucket(clients.config, location);
    const scope = deltaScope(location);
    const look = async (): Promise<Look> => ({
      ...(await lookAtLog(clients, location, manual)),
      askAgain: sweep === true || manual,
      listed: listed && Date.now() - context.eventTime < LISTED_MS ? { ...listed, location } : undefined,
    });
    const expected = [checkpoints.withKeys([scope]), ...indexReads([location])];
    const { version, newIdentity } = await engine.apply(scope, look, expected);
    for (const other of newIdentity ? await otherLocations(clients, location, newIdentity) : []) {
      const data = { location: other };
      await context.emit(createEvent({ type: DELTA_LOG_CHANGED, source: '/lakeline/delta', key: other, data }));
    }
    return { location, version: version ?? null };
  },
};
