import type { LakeEvent } from '../../events/envelope.ts';
import type { Config } from '../../shared/config/schema.ts';
import { noteInJournal } from '../../shared/engine/journal/note.ts';
import { sendNotices } from '../../shared/engine/notices/outbox-sender.ts';
import { noteConfig, requireConfig } from '../../shared/engine/state/config-in-use.ts';
import type { Change } from '../../shared/engine/state/session.ts';
import type { LakeFunction, MaintenanceContext, Operation } from '../../shared/function.ts';
import type { Ledger } from '../../shared/ledger/ledger.ts';
import { messageOf, SettingsError, Unavailable } from '../../shared/util/errors.ts';
import { PackedList } from '../../shared/util/packed-list.ts';
import { applyRules } from '../../shared/withdrawal/apply-rules.ts';
import { buildContexts, type Callbacks, contextFor } from './contexts.ts';
import type { Services } from './services.ts';

/** What an operation is run on. A manual call has only data. */
export interface Invocation {
  fn: Operation & Pick<LakeFunction, 'runAll'>;
  event: Partial<LakeEvent>;
  /** Further events, for a function that takes several. */
  later?: LakeEvent[];
}

/** Runs a function once. Its changes are journalled and their notices sent, even if it then fails. */
export async function invoke(
  services: Services,
  { fn, event, later = [] }: Invocation,
  callbacks: Callbacks,
): Promise<object | undefined> {
  const changes = new PackedList<Change>();
  const report = (change: Change): void => {
    changes.push(change);
    callbacks.report(change);
  };
  const eventTime = Date.parse(event.time ?? '') || Date.now();
  let succeeded = false;
  let failure: unknown;
  const fail: Callbacks['fail'] = (subject, error) => {
    failure ??= `${subject}: ${messageOf(error)}`;
    callbacks.fail(subject, error);
  };
  let isAnnounced = false;
  const wake = (): void => {
    isAnnounced = true;
  };
  const committed: LakeEvent[][] = [];
  const relay = (events: LakeEvent[]): void => void committed.push(events);
  try {
    const contexts = buildContexts(services, { ...callbacks, report, fail, wake, relay }, eventTime);
    if (!fn.readOnly) await prepare(services, contexts.maintenance);
    const context = contextFor(contexts, fn);
    const all = [event, ...later].map(({ data }) => data);
    const answer = await (fn.runAll && later.length > 0 ? fn.runAll(all, context) : fn.run(event.data, context));
    succeeded = true;
    if (isAnnounced) await callbacks.wake?.();
    return answer;
  } catch (error) {
    failure = error;
    throw error;
  } finally {
    if (committed.length > 0) await callbacks.relay?.(committed.flat());
    if (!services.dryRun) {
      await noteInJournal(services, { functionName: fn.name, event, eventTime, changes, succeeded, failure });
      await sendNotices(services, { functionName: fn.name, changes });
    }
  }
}

const [checked, sorted] = [new WeakSet<Config>(), new WeakMap<Ledger, Config>()];

/** Checks the config file against the ledger before the first write. A manual call also applies new exclusions. */
async function prepare(services: Services, context: MaintenanceContext): Promise<void> {
  const { config, ledger, dryRun } = services;
  if (!checked.has(config)) {
    await requireConfig(services).catch((error: unknown) => {
      // `Unavailable` makes the event wait for a process that has the config file, instead of being parked.
      throw error instanceof SettingsError && !context.manual ? new Unavailable(error.message) : error;
    });
    if (!dryRun) await noteConfig(services).then(() => checked.add(config));
  }
  if (!context.manual || sorted.get(ledger) === config) return;
  await applyRules(context);
  sorted.set(ledger, config);
}
