// Runs the built product as its users do: in a process of its own, with only the settings that a test gives it.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { builtCli } from './build.ts';
import type { Json, TestCatalog } from './catalog.ts';
import { tempConfig, tempFolder, tempLedger } from './temp.ts';

export { tempConfig, tempFolder, tempLedger };

const EARLIEST_EARLY_ANSWER_MS = 2500;

export type Env = Record<string, string | undefined>;

export interface Result {
  /** Null when a signal ended the process. */
  code: number | null;
  stdout: string;
  stderr: string;
  json(): Json;
}

export interface Reply {
  status: number;
  headers: Headers;
  text: string;
  json(): Json;
}

export interface Server {
  url: string;
  /** Text and bytes are sent as they are, and anything else as JSON. LAKELINE_TOKEN goes with it, if one is set. */
  post(path: string, body?: unknown, headers?: Record<string, string>): Promise<Reply>;
  /** Returns with the answer. `post` also waits for a try that outlasts it, as one may on a busy machine. */
  postOnly: Server['post'];
  get(path: string, headers?: Record<string, string>): Promise<Reply>;
  /** The JSON lines that it has logged so far. */
  log(): Json[];
  stderr(): string;
  /** Sends SIGTERM, or another signal, and waits for the end. */
  stop(signal?: NodeJS.Signals): Promise<Result>;
  /** Sends SIGKILL. */
  kill(): Promise<Result>;
}

/** A name that no other test uses, even on a shared catalog. */
export function uniqueName(prefix = 't'): string {
  // It ends in a letter: a job's name loses a long number at its end, so its pipeline would have another name.
  return `${prefix}${randomBytes(5).toString('hex').slice(1)}x`;
}

/** Settings that reach this catalog through its proxy as the ingestion bot, with a new ledger. */
export function settingsFor(catalog: TestCatalog, config?: object | string): Env {
  return {
    OPENMETADATA_URL: catalog.proxy.url,
    OPENMETADATA_TOKEN: catalog.botToken,
    LAKELINE_LEDGER: tempLedger(),
    LAKELINE_CONFIG: config === undefined ? undefined : tempConfig(config),
  };
}

/** Runs one command to its end. */
export function lakeline(args: string[], env: Env = {}, options: { stdin?: string | Buffer; cwd?: string } = {}) {
  const { child, ended } = start(args, env, options.cwd);
  child.stdin.end(options.stdin);
  return ended;
}

/**
 * Starts `lakeline serve` on a free port. Resolves once its timers have had their first turn, or one waits out an
 * outage: a late first poll or `reconcile` would do the work that a test means for its own request.
 */
export function startServer(env: Env, args: string[] = []): Promise<Server> {
  return launchServer(
    env,
    args,
    ({ msg, mode }) => msg === 'timers started' || msg === 'waiting' || (msg === 'listening' && mode === 'knative'),
  );
}

/** Starts `lakeline serve` on a free port, and resolves once it listens and has logged a line that `isReady` accepts. */
export async function launchServer(env: Env, args: string[] = [], isReady = (_: Json) => true): Promise<Server> {
  const { child, output, ended } = start(['serve', ...args], { PORT: '0', ...env });
  const log = (): Json[] =>
    output.stderr
      .split('\n')
      .slice(0, -1)
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line));
  const url = await new Promise<string>((resolve, reject) => {
    child.stderr.on('data', function look() {
      const lines = log();
      const listening = lines.find(({ msg }) => msg === 'listening');
      if (!listening || !lines.some(isReady)) return;
      child.stderr.off('data', look);
      resolve(listening.url);
    });
    ended.then(({ code, stderr }) => reject(new Error(`serve exited with ${code}: ${stderr}`)), reject);
  });

  async function ask(method: string, path: string, body: unknown, extra: Record<string, string> = {}): Promise<Reply> {
    const isRaw = body === undefined || typeof body === 'string' || body instanceof Uint8Array;
    const token = env.LAKELINE_TOKEN?.trim();
    const response = await fetch(url + path, {
      method,
      headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }), ...extra },
      body: isRaw ? (body as string | undefined) : JSON.stringify(body),
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, text, json: () => JSON.parse(text) };
  }
  const untilNoneOverdue = () =>
    eventually(async () => {
      // A server that is stopping finishes its tries first.
      const metrics = await ask('GET', '/metrics', undefined).catch(() => undefined);
      if (/^lakeline_requests_overdue [1-9]/m.test(metrics?.text ?? '')) throw new Error('A try is still under way');
    });
  function stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<Result> {
    child.kill(signal);
    return ended;
  }
  return {
    url,
    async post(path, body, headers) {
      const startedAt = performance.now();
      const reply = await ask('POST', path, body, headers);
      if (reply.status < 300 && performance.now() - startedAt > EARLIEST_EARLY_ANSWER_MS) await untilNoneOverdue();
      return reply;
    },
    postOnly: (path, body, headers) => ask('POST', path, body, headers),
    get: (path, headers) => ask('GET', path, undefined, headers),
    log,
    stderr: () => output.stderr,
    stop,
    kill: () => stop('SIGKILL'),
  };
}

/** Calls `check` until it stops throwing, and gives its result. The limit only ends a test that would hang. */
export async function eventually<Value>(check: () => Value | Promise<Value>, limitMs = 90_000): Promise<Value> {
  for (const deadline = Date.now() + limitMs; ; await sleep(100)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** An environment with none of the user's settings or credentials. */
export function cleanEnv(env: Env): Env {
  return { PATH: process.env.PATH, HOME: tempFolder(), AWS_EC2_METADATA_DISABLED: 'true', ...env };
}

function start(args: string[], env: Env, cwd?: string) {
  const child = spawn(process.execPath, [builtCli(), ...args], { env: cleanEnv(env), cwd });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  // A command may exit without reading its input.
  child.stdin.on('error', () => {});
  const killChild = () => child.kill('SIGKILL');
  process.setMaxListeners(0).once('exit', killChild);
  const ended = once(child, 'close').then(([code]): Result => {
    process.off('exit', killChild);
    return { code, ...output, json: () => parseOutput(output) };
  });
  return { child, output, ended };
}

function parseOutput({ stdout, stderr }: { stdout: string; stderr: string }): Json {
  if (stdout === '') throw new Error(`Nothing was printed. On stderr: ${stderr}`);
  return JSON.parse(stdout);
}
