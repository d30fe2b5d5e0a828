import type * as z from 'zod';
import type { LakeEvent } from '../events/envelope.ts';
import type { CatalogReader } from './catalog/catalog.ts';
import type { CatalogSettings } from './catalog/transport.ts';
import type { Source } from './claims/claim.ts';
import type { TableCatalogName } from './claims/dataset.ts';
import type { Config } from './config/schema.ts';
import type { Hold } from './engine/brake/holds.ts';
import type { Engine } from './engine/engine.ts';
import type { Change } from './engine/state/session.ts';
import type { Work } from './engine/state/work.ts';
import type { DeadLetter } from './ledger/dead-letters.ts';
import type { LedgerReader } from './ledger/ledger.ts';
import type { Metastore } from './metastore/metastore.ts';
import type { Selection } from './resolver/selection.ts';
import type { Marquez } from './sources/marquez/client.ts';
import type { Storage } from './storage/storage.ts';
import type { Env } from './util/env.ts';

/** What a function may read. It writes only through the engine. */
export interface Clients {
  config: Config;
  ledger: LedgerReader;
  catalog: CatalogReader;
  storage: Storage;
  metastore?: Metastore;
  marquez?: Marquez;
  /** The table catalogs that Lakeline reads itself. */
  followed: TableCatalogName[];
  /** Where Nessie is, without credentials, to know it by in events. */
  nessieUrl?: string;
  /** Asks a table catalog which ref is its default. Undefined if this process does not read it. */
  askDefaultRef?(catalog: TableCatalogName): Promise<string | undefined>;
}

/** All that a function may touch, unless it `needs` more. */
export interface Context {
  clients: Clients;
  /** Stores claims and checkpoints, and makes the catalog agree with them. */
  engine: Pick<Engine, 'apply' | 'stage' | 'resume' | 'afterFindings' | 'list' | 'knowing' | 'ledger'>;
  /** A person asked for this run, and waits for its answer. */
  manual: boolean;
  dryRun: boolean;
  /** When the event happened, or else arrived, in epoch ms. */
  eventTime: number;
  /** Hands an event to its function. Once it resolves, the event is applied, queued or listed as failed. */
  emit(event: LakeEvent): Promise<void>;
  /** Notes a write that the function made itself. */
  report(change: Change): void;
  /** Notes a part of the job that failed while the rest goes on. */
  fail(subject: string, error: unknown): void;
  /** Counts a folder, table or job that is left out. */
  exclude(subject: string, reason: string): void;
  progress(done: number, total: number): void;
}

/** For a function with settings or secrets of its own in the process's environment. */
export interface EnvContext extends Context {
  clients: Clients & { env: Env };
}

/** For setting the catalog up, which takes the admin's login. */
export interface AdminContext extends EnvContext {
  clients: EnvContext['clients'] & { catalogSettings: CatalogSettings };
  engine: Context['engine'] & Pick<Engine, 'defineProperties'>;
}

/** For work on what other functions have stored. */
export interface MaintenanceContext extends Context {
  engine: Engine;
  /** Retries a dead letter, and returns whether it succeeded. */
  replay(letter: DeadLetter): Promise<boolean>;
  /** Calls a hook of each function that has it, with that function's own context. */
  eachFunction<Result>(call: (fn: Hooks, context: Context) => Promise<Result[]> | undefined): Promise<Result[]>;
}

export interface Contexts {
  env: EnvContext;
  admin: AdminContext;
  maintenance: MaintenanceContext;
}

export type Need = keyof Contexts;

/** What `forget` is to withdraw. */
export interface Forgetting extends Selection {
  dbt: string[];
  /** Registered contracts, by id or name. */
  contracts?: string[];
  all: boolean;
}

/** A hold that is about to be approved, and what it rests on. */
export interface Held {
  action: Hold['action'];
  /** The strongest source that last reported that the entity exists. */
  source?: Source;
  /** The scopes in which storage or a table catalog says that one of its datasets exists, or is gone. */
  scopes: string[];
  /** Runs a read only once for all the holds of an approval. */
  once<Result>(key: string, read: () => Promise<Result>): Promise<Result>;
}

/** What maintenance asks of a function. A hook that returns work has staged claims, and the caller resumes it. */
export interface Hooks<Given extends Context = Context> {
  forget?(what: Forgetting, context: Given): Promise<Work[]>;
  /** The config file's exclusions or namespaces have changed. */
  applyRules?(context: Given): Promise<Work[]>;
  /** The catalog was restored from a backup. */
  reassert?(context: Given): Promise<Work[]>;
  /** The events that make the function read its whole source again. */
  readAgain?(context: Given): Promise<LakeEvent[]>;
  /** Reads again what a hold rests on, and returns the scopes that it read. It throws if it cannot tell. */
  recheck?(held: Held, context: Given): Promise<string[]>;
  /**
   * Runs with every `reconcile`, for what no event may have told the function. `all` is that command's flag. `isRoutine`:
   * it only ends a command that changed nothing.
   */
  catchUp?(context: Given, all: boolean, isRoutine?: boolean): Promise<void>;
}

export interface Timer<Data = unknown> {
  everyMs: number;
  data: Data;
  /** Also runs whenever a process starts, even if another worker ran it recently. */
  alsoAtStart?: boolean;
}

interface OperationOn<Data, Given extends Context> {
  name: string;
  summary: string;
  /** Which wider context it is given. */
  needs?: Need;
  /** Validates input from senders and callers. Its output must be JSON that passes validation again. */
  input: z.ZodType<Data>;
  /** It only answers a question. */
  readOnly?: true;
  /** Whether this input asks only for a plan, and so runs as a dry run. */
  onlyPlans?(data: Data): boolean;
  /**
   * A run is short and takes one step at a time, so all of it is one unit of work in the ledger. Its reads may be
   * answered from the time that it last took a lock or stored findings.
   */
  brief?: true;
  /** The result is the reply to a manual call. */
  run(data: Data, context: Given): Promise<object | undefined>;
}

interface FunctionOn<Data, Given extends Context> extends OperationOn<Data, Given>, Hooks<Given> {
  eventType: string;
  /** Events of one key are applied in order, and share a Kafka partition. */
  keyOf(data: Data): string;
  /** Its events only ask for a source to be read again, so equal ones in a batch count as one. */
  coalesces?: true;
  /** Whether this input only makes us read a source again, and so states nothing: it needs no signature. */
  isHint?(data: Data, config: Config): boolean;
  /** It needs secrets that only its own process has. */
  privileged?: true;
  /** Its events are due within a second, so a lineage backlog in the same process yields to them. */
  urgent?: true;
  /** Extracts this function's events from an event of another type; undefined if that event is not for it. */
  adapt?(event: LakeEvent, clients: Clients): LakeEvent[] | undefined;
  /** Applies several events in order, more cheaply than calling `run` for each. */
  runAll?(data: Data[], context: Given): Promise<undefined>;
  /**
   * Asked when a table has a new commit, or its entity has come, moved or gone. The answer is the data of an event for
   * this function, or undefined if the table is of no interest. It reads only the config and the ledger.
   */
  onCommit?(table: string, clients: Pick<Clients, 'config' | 'ledger'>): Promise<Data | undefined>;
  /** The schedules on which `serve` runs the function. */
  timers?(clients: Clients): Timer<Data>[];
}

/** Something that a person can ask for, by a command or `POST /functions/NAME`. */
export type Operation<Data = unknown, Needs extends Need = never> = [Needs] extends [never]
  ? OperationOn<Data, Context>
  : OperationOn<Data, Contexts[Needs]> & { needs: Needs };

/** An operation that events run too. To be given a wider context, it must also say so in `needs`. */
export type LakeFunction<Data = unknown, Needs extends Need = never> = [Needs] extends [never]
  ? FunctionOn<Data, Context>
  : FunctionOn<Data, Contexts[Needs]> & { needs: Needs };
