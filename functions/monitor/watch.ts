import type { LakeEvent } from '../../events/envelope.ts';
import { monitorRequest } from '../../events/monitor.ts';
import { entityKey } from '../../shared/catalog/entities.ts';
import { gather } from '../../shared/claims/gather.ts';
import { existenceOf } from '../../shared/claims/merge.ts';
import type { Problem } from '../../shared/claims/problems.ts';
import { CHECKS, type Check } from '../../shared/config/monitor.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import { outbox } from '../../shared/engine/state/outbox.ts';
import type { EnvContext } from '../../shared/function.ts';
import type { Alert } from '../../shared/monitoring/verdict.ts';
import { appliedEntities } from '../../shared/ownership/last-applied.ts';
import { bindings } from '../../shared/resolver/binding.ts';
import { rereadEvent, type TableSource, tableSourceOf } from '../../shared/tracking/table-source.ts';
import { sameJson } from '../../shared/util/collections.ts';
import { messageOf, stopsEverything } from '../../shared/util/errors.ts';
import { kinshipOf } from './copies.ts';
import { historyFor, type Reading, readAndJudge } from './learning.ts';
import { Reporter } from './reports.ts';
import { type Rules, rulesFor } from './rules.ts';
import { noteArrival } from './schedule.ts';
import { dueOf, dueTables, histories, type Learned, type Pause, type Watched, watchedTables } from './state.ts';
import { surroundingsOf } from './surroundings.ts';

type Clients = EnvContext['clients'];

/** For how long the history of a table that has gone waits for it. */
const HISTORY_KEPT_MS = 30 * 24 * 3_600_000;
/** The bounds of the pause before a table that is late or unreadable is read again. */
const RETRY_MS = { least: 30_000, most: 30 * 60_000 };

/** What the ledger has of a table, and what is being said of it. */
interface Look {
  clients: Clients;
  table: string;
  before?: Watched;
  learned?: Learned;
  reporter: Reporter;
  full: boolean;
}

/** What the ledger is to have. */
interface Next {
  watched?: Watched;
  learned?: Learned;
  dueAt?: number;
  problems?: Problem[];
  events?: LakeEvent[];
}

/** Judges one table as it is now, whatever prompted it. Undefined if it is not monitored. */
export async function watch(context: EnvContext, table: string, full: boolean): Promise<Watched | undefined> {
  const { next, isNew } = await context.engine.apply(`monitor ${table}`, () => find(context.clients, table, full));
  if (isNew) await noteArrival(context, table);
  for (const event of next.events ?? []) {
    await context.emit(event).catch((error: unknown) => (stopsEverything(error) ? Promise.reject(error) : undefined));
  }
  return next.watched;
}

async function find(
  clients: Clients,
  table: string,
  full: boolean,
): Promise<Findings & { next: Next; isNew: boolean }> {
  const { config, ledger } = clients;
  const [before, learned, due, source] = await Promise.all([
    watchedTables.read(ledger, table),
    histories.read(ledger, table),
    dueOf(ledger, table),
    tableSourceOf(ledger, table),
  ]);
  const reporter = new Reporter(table, before?.reports);
  const look = { clients, table, before, learned, reporter, full: full || due.some((one) => one.full) };
  const rules = rulesFor(config, table);
  const next = source && rules ? await judged(look, source, rules) : await unwatched(look, rules !== undefined);
  const keptDue = next.dueAt === undefined ? [] : [{ table, at: next.dueAt }];
  return {
    next,
    isNew: next.watched !== undefined && !before,
    records: reporter.records,
    problems: next.problems ?? [],
    writes: [
      ...(sameJson(before, next.watched) ? [] : [watchedTables.set(table, next.watched)]),
      ...(learned === next.learned ? [] : [histories.set(table, next.learned)]),
      ...(sameJson(due, keptDue)
        ? []
        : [...due.map((one) => dueTables.remove(one)), ...keptDue.map((one) => dueTables.put(one))]),
      ...(config.notices.monitor ? reporter.notices.map((notice) => outbox.put(notice)) : []),
    ],
  };
}

async function judged(look: Look, source: TableSource, rules: Rules): Promise<Next> {
  const { clients, table, before, learned, reporter } = look;
  const { dataset, identity, entityId, commit } = source;
  const watched: Watched = { table, entityId, commit, muted: rules.muted, reports: reporter.reports };
  for (const check of rules.muted) reporter.withdraw(check, 'The check is muted.');
  const { copy, judgedCopies } = await kinshipOf(clients.ledger, source, rules);
  if (copy) {
    for (const check of CHECKS) reporter.withdraw(check, `${copy}.`);
    return { watched: { ...watched, pause: pauseOf(before, 'copy', copy) }, learned };
  }
  const known = await historyFor(clients.ledger, source, learned);
  // A local folder may be on another machine, where a missing log proves nothing.
  const reread =
    source.tracked || source.location.startsWith('s3://') ? [rereadEvent(source, '/lakeline/monitor')] : [];
  const reading = await readAndJudge(clients, source, known, rules.deadline).catch(messageOf);
  if (typeof reading !== 'object') {
    const pause = pauseOf(before, 'unread', reading ?? 'It is not there');
    const message = `${table} is not monitored while its history cannot be read: ${pause.reason}`;
    return {
      watched: { ...watched, verdict: before?.verdict, pause },
      learned,
      dueAt: retryAt(pause.since),
      problems: [{ cause: 'waiting', message, fix: 'Mend its storage or catalog, or access to it. It is tried again' }],
      events: reading === undefined ? reread : [],
    };
  }
  for (const check of CHECKS) if (!rules.muted.includes(check)) await report(look, source, check, reading);
  const { history, verdict, hasNewCommits } = reading;
  const isSame = !hasNewCommits && learned?.history === known && learned.identity === identity && !learned.leftAt;
  return {
    watched: { ...watched, verdict },
    learned: isSame ? learned : { table, dataset, identity, history },
    // The notification of the load that ends an outage may be missed too.
    dueAt: verdict.changesAt ?? (verdict.late && retryAt(verdict.late.at)),
    events: [
      ...(hasNewCommits && before?.commit === commit && before.verdict ? reread : []),
      // Only once: a copy that is listed by its own name stays judged.
      ...(before && !before.pause ? [] : judgedCopies.map((other) => monitorRequest({ table: other }))),
    ],
  };
}

async function report(look: Look, { entityId }: TableSource, check: Check, reading: Reading): Promise<void> {
  const { clients, table, before, reporter, full } = look;
  const { verdict, alerts } = reading;
  const open = check === 'freshness' ? verdict.late : verdict.badVolume;
  const raise = async (alert: Alert, at?: number): Promise<void> => {
    if (reporter.isReported(check, alert)) return;
    reporter.fail(check, alert, await surroundingsOf(clients, { type: 'table', id: entityId, fqn: table }, alert), at);
  };
  // A bad load that a good one followed before we looked is still in the table.
  const passed = alerts.findLast(({ kind }) => kind === 'volume');
  if (check === 'volume' && !open && passed && reporter.reports.volume) await raise(passed, passed.at);
  if (open) await raise(open);
  else if (verdict[check] === 'ok' || reporter.reports[check]) reporter.pass(check, verdict);
  // After a restore of the ledger, the catalog may show an alert that the ledger has never heard of.
  const isInDoubt = alerts.some(({ kind }) => (kind === 'late') === (check === 'freshness') && !open);
  if (full || isInDoubt || before?.entityId !== entityId) reporter.repeat(check);
}

/** The table is not listed, or the name has no Delta or Iceberg table. */
async function unwatched(
  { clients: { ledger }, table, before, learned, reporter }: Look,
  isListed: boolean,
): Promise<Next> {
  const key = entityKey({ type: 'table', fqn: table });
  const [applied, bound] = await Promise.all([ledger.get(appliedEntities, key), ledger.inGroups(bindings, [key])]);
  const existence = existenceOf(
    await gather(
      ledger,
      bound.map(({ dataset }) => dataset),
    ),
  );
  if (before && isListed && applied?.live && existence?.state === 'gone') {
    const pause = pauseOf(before, 'gone', 'It is gone from its source, and the catalog still has it');
    return { watched: { ...before, pause }, learned };
  }
  const isTakenBack = applied?.withdrawn === 'forgotten' || applied?.withdrawn === 'excluded';
  const left = applied?.movedTo ? `The table is now ${applied.movedTo.fqn}.` : 'The table is gone.';
  for (const check of CHECKS)
    reporter.withdraw(check, isListed && !isTakenBack ? left : 'The table is no longer monitored.');
  const leftAt = learned?.leftAt ?? Date.now();
  if (!learned || isTakenBack || leftAt + HISTORY_KEPT_MS <= Date.now()) return {};
  return { learned: learned.leftAt ? learned : { ...learned, leftAt }, dueAt: leftAt + HISTORY_KEPT_MS };
}

/** The pause grows with the outage. */
function retryAt(since: number): number {
  const now = Date.now();
  return now + Math.min(Math.max((now - since) / 2, RETRY_MS.least), RETRY_MS.most);
}

function pauseOf(before: Watched | undefined, cause: Pause['cause'], reason: string): Pause {
  return { cause, reason, since: before?.pause?.cause === cause ? before.pause.since : Date.now() };
}
