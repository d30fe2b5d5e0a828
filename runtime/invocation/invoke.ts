import type { LakeEvent } from '../../events/envelope.ts';
import type { Config } from '../../shared/config/schema.ts';
import { noteInJournal } from '../../shared/engine/journal/note.ts';
import { sendNotices } from '../../shared/engine/notices/outbox-sender.ts';
import { noteConfig, requireConfig } from '../../shared/engine/state/config-in-use.ts';
import { inUnit } from '../../shared/engine/state/in-unit.ts';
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
  /** Runs after a success. Its first read shares a round trip with the run's last writes. */
  afterwards?(ledger: Ledger): Promise<void>;
}

/** Runs a function once. Its changes are journalled and their notices sent, even if it then fails. */
export async function invoke(
  services: Services,
  { fn, event, later = [], afterwards }: Invocation,
  callbacks: Callbacks,
): Promise<object | undefined> {
  const changes = new PackedList<Change>();
  const report = (change: Change): void => {
    changes.push(change);
    callbacks.report(change);
  };
  const eventTime = Date.parse(event.time ?? '') || Date.now();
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
  const hooks = { ...callbacks, report, fail, wake, relay };
  async function note(succeeded: boolean, through: Ledger): Promise<void> {
    const run = { functionName: fn.name, event, eventTime, changes, succeeded, failure };
    if (!services.dryRun) await noteInJournal(services, run, through);
  }
  async function run(own: Services): Promise<object | undefined> {
    async function emit(emitted: LakeEvent): Promise<void> {
      // Its function may need our locks, and must see what we have stored.
      await own.ledger.unit?.settle();
      await callbacks.emit(emitted);
    }
    const context = contextFor(buildContexts(own, { ...hooks, emit }, eventTime), fn);
    const all = [event, ...later].map(({ data }) => data);
    const answer = await (fn.runAll && later.length > 0 ? fn.runAll(all, context) : fn.run(event.data, context));
    await note(true, own.ledger);
    await afterwards?.(own.ledger);
    return answer;
  }
  try {
    if (!fn.readOnly)
      await prepare(services, callbacks.manual, () => buildContexts(services, hooks, eventTime).maintenance);
    const answer = await (fn.brief ? inUnit(services, run) : run(services));
    if (isAnnounced) await callbacks.wake?.();
    return answer;
  } catch (error) {
    failure = error;
    await note(false, services.ledger);
    throw error;
  } finally {
    if (committed.length > 0) await callbacks.relay?.(committed.flat());
    if (!services.dryRun) await sendNotices(services, { functionName: fn.name, changes });
  }
}

const [checked, sorted] = [new WeakSet<Config>(), new WeakMap<Ledger, Config>()];

/** Checks the config file against the ledger before the first write. A manual call also applies new exclusions. */
async function prepare(services: Services, manual: boolean, context: () => MaintenanceContext): Promise<void> {
  const { config, ledger, dryRun } = services;
  if (!checked.has(config)) {
    await requireConfig(services).catch((error: unknown) => {
      // `Unavailable` makes the event wait for a process that has the config file, instead of being parked.
      throw error instanceof SettingsError && !manual ? new Unavailable(error.message) : error;
    });
    if (!dryRun) await noteConfig(services).then(() => checked.add(config));
  }
  if (!manual || sorted.get(ledger) === config) return;
  await applyRules(context());
  sorted.set(ledger, config);
}
