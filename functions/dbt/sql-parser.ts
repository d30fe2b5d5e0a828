import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import type { Expression } from './sql-tree.ts';

const LONGEST_PARSE_MS = 20_000;
/** Long enough for the notifications of one run. The thread is large, so it is not kept until the next. */
const IDLE_MS = 30_000;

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

/** The SQL library, in a thread of its own so that SQL which crashes or hangs it can be given up. Loaded on first use. */
export class SqlParser {
  private worker?: Worker;
  private idle?: NodeJS.Timeout;
  private readonly inTurn: ReturnType<typeof pLimit> = pLimit(1);

  constructor(
    private readonly longestMs: number = LONGEST_PARSE_MS,
    private readonly library?: string,
  ) {}

  /** The last statement: a header may come before a model's query. */
  parse(sql: string, adapter: string): Promise<Expression> {
    return this.inTurn(async () => {
      const { ast, error } = await this.ask(sql, DIALECTS.get(adapter) ?? adapter);
      const query = ast?.at(-1);
      if (query) return query;
      // After a trap, the library's memory cannot be trusted.
      if (error?.startsWith('WASM')) await this.close();
      throw new Error(error ?? 'it holds no statement');
    });
  }

  async close(): Promise<void> {
    const { worker } = this;
    this.worker = undefined;
    await worker?.terminate();
  }

  private async ask(sql: string, dialect: string): Promise<Parsed> {
    clearTimeout(this.idle);
    // Optimising the library's 22 MB of WebAssembly takes 120 MiB, and more time than it saves on 1,000 models.
    if (!this.worker) setFlagsFromString('--no-wasm-tier-up --no-wasm-dynamic-tiering');
    this.worker ??= new Worker(THREAD, {
      eval: true,
      execArgv: [],
      workerData: this.library ?? import.meta.resolve('@polyglot-sql/sdk'),
      resourceLimits: { maxOldGenerationSizeMb: 512 },
    }).on('error', () => {});
    const signal = AbortSignal.timeout(this.longestMs);
    try {
      this.worker.ref();
      this.worker.postMessage({ sql, dialect });
      return (await once(this.worker, 'message', { signal }))[0] as Parsed;
    } catch (error) {
      await this.close();
      throw signal.aborted ? new Error(`the parser took longer than ${this.longestMs / 1000} s`) : error;
    } finally {
      this.worker?.unref();
      this.idle = setTimeout(() => this.close(), IDLE_MS).unref();
    }
  }
}
