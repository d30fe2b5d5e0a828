import type { LakeEvent } from '../../events/envelope.ts';
import { FUNCTIONS } from '../../functions/index.ts';
import type { TableCatalogName } from '../../shared/claims/dataset.ts';
import { Engine } from '../../shared/engine/engine.ts';
import type { Context, Contexts, Hooks, MaintenanceContext, Need } from '../../shared/function.ts';
import { tableCatalogs } from '../../shared/sources/table-catalogs.ts';
import { setting } from '../../shared/util/env.ts';
import { eventsOnCommit } from './commit-events.ts';
import type { Services } from './services.ts';

/** The part of a context that its caller gives. */
export type Callbacks = Omit<MaintenanceContext, 'clients' | 'engine' | 'dryRun' | 'eventTime' | 'eachFunction'> & {
  /** Has what the engine has announced taken up, without making the run wait long for it. */
  wake?(): Promise<void> | void;
  /** Hands on commit events that have entered the outbox. It never fails: `reconcile` finds what is left there. */
  relay?(events: LakeEvent[]): Promise<void> | void;
};

export type AllContexts = Contexts & { plain: Context };

export function contextFor(contexts: AllContexts, { needs }: { needs?: Need }): Context {
  return contexts[needs ?? 'plain'];
}

/** Each context is built field by field, so that no secret reaches a function that did not ask for it. */
export function buildContexts(
  services: Services,
  { replay, wake, relay, ...callbacks }: Callbacks,
  eventTime: number,
): AllContexts {
  const { config, ledger, catalog, storage, metastore, marquez, followed, env, catalogSettings, dryRun } = services;
  const whole = new Engine({
    ...services,
    report: callbacks.report,
    exclude: callbacks.exclude,
    announced: wake,
    relay,
    eventsOnCommit: (tables, ledger): Promise<LakeEvent[]> => eventsOnCommit({ ...services, ledger }, tables),
  });
  const engine = {
    apply: whole.apply.bind(whole),
    stage: whole.stage.bind(whole),
    afterFindings: whole.afterFindings.bind(whole),
    list: whole.list.bind(whole),
    knowing: whole.knowing.bind(whole),
    resume: whole.resume.bind(whole),
    ledger,
  };
  const nessie = URL.parse(setting(env, 'NESSIE_URL') ?? '');
  const nessieUrl = nessie ? nessie.origin + nessie.pathname : undefined;
  const askDefaultRef = async (name: TableCatalogName): Promise<string | undefined> =>
    followed.includes(name) ? tableCatalogs[name].askDefaultRef?.(env) : undefined;
  const clients = { config, ledger, catalog, storage, metastore, marquez, followed, nessieUrl, askDefaultRef };
  const plain = { ...callbacks, clients, engine, dryRun, eventTime };

  async function eachFunction<Result>(
    call: (fn: Hooks, context: Context) => Promise<Result[]> | undefined,
  ): Promise<Result[]> {
    const results: Result[][] = [];
    for (const fn of FUNCTIONS) results.push((await call(fn, contextFor(contexts, fn))) ?? []);
    return results.flat();
  }
  const contexts: AllContexts = {
    plain,
    env: { ...plain, clients: { ...clients, env } },
    admin: {
      ...plain,
      clients: { ...clients, env, catalogSettings },
      engine: { ...engine, defineProperties: whole.defineProperties.bind(whole) },
    },
    maintenance: { ...plain, engine: whole, replay, eachFunction },
  };
  return contexts;
}
