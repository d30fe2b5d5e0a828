import type { Subscription } from '../knative/consumer-groups.ts';
import type { ServerControl } from '../stack/server-process.ts';
import type { Kafka, Postgres } from '../stack/servers.ts';
import type { Server } from '../support/lakeline.ts';
import type { Dice } from '../unit/lineage/histories.ts';
import type { Blow } from './blows.ts';
import type { History } from './history.ts';
import type { Site } from './site.ts';
import type { Watch } from './watch.ts';

export const MODES = ['kafka', 'direct', 'knative'] as const;
export type Mode = (typeof MODES)[number];

export interface Setting {
  mode: Mode;
  /** A checkout of Knative's Kafka Broker. */
  source?: string;
  senderTimeoutMs?: number;
  site: Site;
  /** Direct mode has none. */
  kafka?: Kafka;
  postgres: Postgres;
  dice: Dice;
  watch: Watch;
  history: History;
  /** The folder for logs. */
  logs: string;
}

export type Endpoint = Pick<Server, 'url' | 'post' | 'get'>;
export type Victim = Pick<ServerControl, 'kill' | 'restart'>;

/** Lakeline's processes, as one mode runs them. */
export interface Workers {
  subscriptions: Subscription[];
  /** Where the next event goes. */
  entry(): Endpoint;
  /** Where `reconcile` runs. */
  reconciler(): Endpoint;
  /** What a blow kills. `writer` is the worker that has just written to the catalog, if one has. */
  victimOf(blow: Blow, writer?: string): Victim | undefined;
  untilReady(): Promise<void>;
  whileStopped(task: () => unknown): Promise<void>;
  /** Rejects if a process had exited by itself. */
  stop(): Promise<void>;
}
