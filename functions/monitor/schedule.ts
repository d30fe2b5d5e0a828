import pMap from 'p-map';
import { monitorRequest } from '../../events/monitor.ts';
import { entityKey } from '../../shared/catalog/entities.ts';
import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Config } from '../../shared/config/schema.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import type { Clients, Context } from '../../shared/function.ts';
import { appliedEntities } from '../../shared/ownership/last-applied.ts';
import { digest, unique } from '../../shared/util/collections.ts';
import { yieldIfDue } from '../../shared/util/event-loop.ts';
import { covers, rulesFor } from './rules.ts';
import { dueBy, dueTables, watchedTables } from './state.ts';

const SURVEY = 'monitor.tables';
const TABLES_AT_ONCE = 4;

/** Absent while no table is listed. */
interface Survey {
  /** The digest of the config that every table has been scheduled for. */
  rules: string;
  unmatched: string[];
}

/** Asks for each table whose time has come to be judged, and returns their number. */
export async function tick(context: Context, full: boolean): Promise<number> {
  const { clients, engine, emit } = context;
  if (full || (await hasNewRules(clients))) await engine.apply(SURVEY, () => survey(clients, full));
  let count = 0;
  const ask = async ({ table }: { table: string }): Promise<void> => {
    await emit(monitorRequest({ table }));
    count++;
  };
  await pMap(dueBy(clients.ledger, Date.now()), ask, { concurrency: TABLES_AT_ONCE });
  return count;
}

export async function isAnythingDue(clients: Clients): Promise<boolean> {
  return (await hasNewRules(clients)) || !(await dueBy(clients.ledger, Date.now()).next()).done;
}

/** Takes the patterns that a new table matches off the list of problems. */
export async function noteArrival({ clients: { config, ledger }, engine }: Context, table: string): Promise<void> {
  const isMatch = (pattern: string): boolean => covers(config, pattern, table);
  if (!(await readCheckpoint<Survey>(ledger, SURVEY))?.unmatched.some(isMatch)) return;
  await engine.apply(SURVEY, async () => {
    const last = await readCheckpoint<Survey>(ledger, SURVEY);
    return last ? findingsOf({ ...last, unmatched: last.unmatched.filter((pattern) => !isMatch(pattern)) }) : {};
  });
}

async function hasNewRules({ config, ledger }: Clients): Promise<boolean> {
  return (await readCheckpoint<Survey>(ledger, SURVEY))?.rules !== digestOfRules(config);
}

/** Makes every table due that is listed, or was. */
async function survey({ config, ledger }: Clients, full: boolean): Promise<Findings> {
  const tables: string[] = [];
  let unmatched = unique([...config.monitor.tables, ...config.monitor.rules.flatMap((rule) => rule.tables)]);
  for await (const { entity, live, commit } of ledger.scan(appliedEntities, entityKey({ type: 'table', fqn: '' }))) {
    await yieldIfDue();
    if (!live || commit === undefined || !rulesFor(config, entity.fqn)) continue;
    tables.push(entity.fqn);
    unmatched = unmatched.filter((pattern) => !covers(config, pattern, entity.fqn));
  }
  for await (const { table } of watchedTables.all(ledger)) tables.push(table);
  const [at, rules] = [Date.now(), digestOfRules(config)];
  return {
    ...findingsOf(rules === undefined ? undefined : { rules, unmatched }),
    writes: unique(tables).map((table) => dueTables.put({ table, at, full })),
  };
}

function findingsOf(state: Survey | undefined): Findings {
  return {
    checkpoints: [{ key: SURVEY, state }],
    problems: (state?.unmatched ?? []).map((pattern) => ({
      cause: 'waiting',
      message: `The pattern ${pattern} under monitor matches no listed Delta or Iceberg table that Lakeline has read`,
      fix: 'Correct the pattern, or run lakeline sync on its tables. A rule needs its tables in monitor.tables too',
    })),
  };
}

function digestOfRules({ monitor, services }: Config): string | undefined {
  return monitor.tables.length > 0 ? digest([monitor, services.hive]) : undefined;
}
