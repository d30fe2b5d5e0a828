import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import { digest } from '../util/collections.ts';
import { messageOf } from '../util/errors.ts';
import { leaveWasmUnoptimised } from '../util/wasm.ts';
import { respelled, withAssignedNames } from './respell.ts';
import type { Expression } from './tree.ts';

const LONGEST_PARSE_MS = 20_000;
/** How long an idle thread is kept: enough for one run's notifications. It uses too much memory to keep longer. */
const IDLE_MS = 30_000;
const FIRST_PAUSE_MS = 60_000;
const LONGEST_PAUSE_MS = 3_600_000;

/** dbt's adapters, where the library has another name for the dialect. */
const DIALECTS = new Map([
  ['postgres', 'postgresql'],
  ['alloydb', 'postgresql'],
  ['greenplum', 'postgresql'],
  ['sqlserver', 'tsql'],
  ['synapse', 'tsql'],
  ['mariadb', 'mysql'],
  ['glue', 'spark'],
  ['fabricspark', 'spark'],
  ['impala', 'hive'],
]);

const THREAD = `
  const { parentPort, workerData } = require('node:worker_threads');
  import(workerData).then(({ parse, Dialect }) => {
    const known = Object.values(Dialect);
    parentPort.on('message', ({ sql, dialect }) =>
      parentPort.postMessage(parse(sql, known.includes(dialect) ? dialect : 'generic')));
  });`;

interface Parsed {
  ast?: Expression[];
  error?: string;
}

/** The parser timed out or crashed. That does not show the SQL to be invalid, so a retry may succeed. */
export class ParserGaveUp extends Error {}

/** Runs the SQL library in a worker thread, started on first use, so that a crash or hang can be abandoned. */
export class SqlParser {
  private worker?: Worker;
  private idle?: NodeJS.Timeout;
  private keepers = 0;
  private readonly inTurn: ReturnType<typeof pLimit> = pLimit(1);
  /** Back-off by SQL digest, so that SQL which always times out does not take the thread for 20 s of every minute. */
  private readonly setbacks: Map<string, { error: ParserGaveUp; pauseMs: number; until: number }> = new Map();

  constructor(
    private readonly longestMs: number = LONGEST_PARSE_MS,
    private readonly library?: string,
  ) {}

  /** Returns the last statement, since a header may precede a model's query. `insists` ignores the back-off. */
  parse(sql: string, adapter: string, insists = false): Promise<Expression> {
    return this.inTurn(async () => {
      const key = digest([adapter, sql]);
      const last = this.setbacks.get(key);
      if (last && !insists && Date.now() < last.until) throw last.error;
      const dialect = DIALECTS.get(adapter) ?? adapter;
      const { ast, error } = await this.ask(respelled(sql, dialect), dialect).catch((cause: unknown) => {
        const error = new ParserGaveUp(messageOf(cause));
        const pauseMs = last ? Math.min(Math.max(last.pauseMs * 2, FIRST_PAUSE_MS), LONGEST_PAUSE_MS) : 0;
        this.setbacks.set(key, { error, pauseMs, until: Date.now() + pauseMs });
        throw error;
      });
      this.setbacks.delete(key);
      const query = ast?.at(-1);
      if (query) return withAssignedNames(query, dialect);
      throw new Error(error ?? 'it holds no statement');
    });
  }

  async close(): Promise<void> {
    const { worker } = this;
    this.worker = undefined;
    await worker?.terminate();
  }

  /** Starts the thread now and keeps it until the task ends. Starting takes twice the memory that it then keeps. */
  async keptFor<Result>(task: () => Promise<Result>): Promise<Result> {
    if (!this.worker) this.start().unref();
    this.keepers++;
    try {
      return await task();
    } finally {
      this.keepers--;
      this.closeWhenIdle();
    }
  }

  private start(): Worker {
    if (this.worker) return this.worker;
    leaveWasmUnoptimised();
    const worker = new Worker(THREAD, {
      eval: true,
      execArgv: [],
      workerData: this.library ?? import.meta.resolve('@polyglot-sql/sdk'),
      resourceLimits: { maxOldGenerationSizeMb: 512, maxYoungGenerationSizeMb: 6 },
    }).on('error', () => {
      if (this.worker === worker) this.worker = undefined;
    });
    this.worker = worker;
    return worker;
  }

  private closeWhenIdle(): void {
    clearTimeout(this.idle);
    this.idle = setTimeout(() => this.keepers === 0 && this.close(), IDLE_MS).unref();
  }

  private async ask(sql: string, dialect: string): Promise<Parsed> {
    clearTimeout(this.idle);
    const worker = this.start();
    const signal = AbortSignal.timeout(this.longestMs);
    try {
      worker.ref();
      worker.postMessage({ sql, dialect });
      const parsed = (await once(worker, 'message', { signal }))[0] as Parsed;
      // After a WebAssembly trap the library's memory cannot be trusted. Throwing discards the thread.
      if (parsed.error?.startsWith('WASM')) throw new Error(parsed.error);
      return parsed;
    } catch (error) {
      await this.close();
      throw signal.aborted ? new Error(`the parser took longer than ${this.longestMs / 1000} s`) : error;
    } finally {
      worker.unref();
      this.closeWhenIdle();
    }
  }
}
