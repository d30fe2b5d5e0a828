import type * as z from 'zod';
import type { LakeEvent } from '../events/envelope.ts';
import type { CatalogReader } from './catalog/catalog.ts';
import type { CatalogSettings } from './catalog/transport.ts';
import type { Config } from './config/schema.ts';
import type { Engine } from './engine/engine.ts';
import type { Change } from './engine/state/session.ts';
import type { Work } from './engine/state/work.ts';
import type { DeadLetter } from './ledger/dead-letters.ts';
import type { LedgerReader } from './ledger/ledger.ts';
import type { Metastore } from './metastore/metastore.ts';
import type { Selection } from './resolver/selection.ts';
import type { Marquez } from './sources/marquez/client.ts';
import type { Storage } from './storage/storage.ts';

/** What a function may read. It writes only through the engine. */
export interface Clients {
  config: Config;
  /** The process's settings, for secrets that the config file only names. */
  env: Record<string, string | undefined>;
  catalogSettings: CatalogSettings;
  ledger: LedgerReader;
  catalog: CatalogReader;
  storage: Storage;
  metastore?: Metastore;
  marquez?: Marquez;
}

export interface Context {
  clients: Clients;
  engine: Engine;
  /** A person asked for this run, and waits for its answer. */
  manual: boolean;
  dryRun: boolean;
  /** When the event happened, or else arrived, in epoch ms. */
  eventTime: number;
  /** Hands an event to its function. Once it resolves, the event is applied, queued or listed as failed. */
  emit(event: LakeEvent): Promise<void>;
  /** Tries a dead letter again. Tells whether it went through. */
  replay(letter: DeadLetter): Promise<boolean>;
  /** Notes a write that the function made itself. */
  report(change: Change): void;
  /** Notes a part of the job that failed while the rest goes on. */
  fail(subject: string, error: unknown): void;
  /** Counts a folder, table or job that is left out. */
  exclude(subject: string, reason: string): void;
  progress(done: number, total: number): void;
  /** Every function, for the hooks by which it takes back what it has stored. */
  functions: Retractor[];
}

/** What `forget` is to withdraw. */
export interface Forgetting extends Selection {
  dbt: string[];
  all: boolean;
}

/** Each hook stages its claims, and gives the work that is then to be resumed. */
export interface Retractor {
  forget?(what: Forgetting, context: Context): Promise<Work[]>;
  /** The config file's exclusions or namespaces have changed. */
  applyRules?(context: Context): Promise<Work[]>;
  /** The catalog was restored from a backup. */
  reassert?(context: Context): Promise<Work[]>;
}

export interface Timer<Data = unknown> {
  everyMs: number;
  data: Data;
  /** It also runs whenever a process starts, though another worker has had the turn. */
  alsoAtStart?: boolean;
}

/** Something that a person can ask for, by a command or `POST /functions/NAME`. */
export interface Operation<Data = unknown> {
  name: string;
  summary: string;
  /** Checks what senders and callers give. Its output is JSON, and passes it again. */
  input: z.ZodType<Data>;
  /** It only answers a question. */
  readOnly?: true;
  /** Whether this input asks only for a plan, and so runs as a dry run. */
  onlyPlans?(data: Data): boolean;
  /** What it returns is the answer to a manual call. */
  run(data: Data, context: Context): Promise<object | undefined>;
}

/** An operation that events run too. */
export interface LakeFunction<Data = unknown> extends Operation<Data>, Retractor {
  eventType: string;
  /** Events of one key are applied in order, and share a Kafka partition. */
  keyOf(data: Data): string;
  /** Its events only say "look again", so equal ones in a batch count as one. */
  coalesces?: true;
  /** Whether this input only makes us read a source again, and so states nothing: it needs no signature. */
  isHint?(data: Data, config: Config): boolean;
  /** It needs secrets that only its own process has. */
  privileged?: true;
  /** Its events are due within a second, so a backlog of lineage in the same process stands back for them. */
  urgent?: true;
  /** The events for this function that an event of another type holds; undefined if it is not of its kind. */
  adapt?(event: LakeEvent, clients: Clients): LakeEvent[] | undefined;
  /** Applies several events, in order, for less than it costs to run each. */
  runAll?(data: Data[], context: Context): Promise<undefined>;
  /** When `serve` runs it unasked. */
  timers?(clients: Clients): Timer<Data>[];
}
