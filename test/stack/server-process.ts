import { type ChildProcess, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { closeSync, fstatSync, mkdtempSync, openSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

/** Long enough for a first start, which downloads the server. */
const START_LIMIT_MS = 10 * 60_000;

/** Becomes the server, beside a watcher that ends it when our end of its stdin closes: no test run leaves one behind. */
const SUPERVISE = '{ read -r _; kill -s "$0" $$; } <&0 & exec bash "$@" </dev/null';

const portsGivenOut = new Set<number>();

/** A free loopback port below the ephemeral range, so that no outgoing connection takes it meanwhile. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(15_000, 32_000);
    if (portsGivenOut.has(port)) continue;
    portsGivenOut.add(port);
    const free = await new Promise<boolean>((resolve) => {
      const probe = createServer().once('error', () => resolve(false));
      probe.listen(port, '127.0.0.1', () => probe.close(() => resolve(true)));
    });
    if (free) return port;
  }
}

export function serverScript(name: string): string {
  return fileURLToPath(new URL(`servers/${name}`, import.meta.url));
}

export interface ServerControl {
  /** Ends the server and deletes its data. */
  stop(): Promise<void>;
  /** Ends the server abruptly and keeps its data. */
  kill(): Promise<void>;
  /** Starts a killed server again, on the same ports and data. */
  restart(): Promise<void>;
}

interface ServerRecipe {
  script: string;
  /** What follows the data folder on the script's command line. */
  args: string[];
  env?: Record<string, string>;
  killSignal?: NodeJS.Signals;
  /** A log that outlasts the server. Each start adds to it. */
  logFile?: string;
  isReady(log: string): boolean | Promise<boolean>;
}

/** Runs one of the scripts in `servers/` on a temporary folder, and resolves once it is ready. */
export async function runServer(recipe: ServerRecipe): Promise<ServerControl> {
  const folder = mkdtempSync(join(tmpdir(), `lakeline-${recipe.script}-`));
  const logFile = recipe.logFile ?? join(folder, 'server.log');
  let child: ChildProcess | undefined;
  let ended = Promise.resolve();

  async function kill() {
    child?.stdin?.destroy();
    await ended;
  }

  async function stop() {
    await kill();
    await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  }

  async function start() {
    const output = openSync(logFile, 'a');
    const earlier = fstatSync(output).size;
    const log = () => readFileSync(logFile).subarray(earlier).toString();
    const command = [serverScript(recipe.script), folder, ...recipe.args];
    const started = spawn('bash', ['-c', SUPERVISE, recipe.killSignal ?? 'SIGKILL', ...command], {
      env: { ...process.env, ...recipe.env },
      stdio: ['pipe', output, output],
    });
    closeSync(output);
    child = started;
    let running = true;
    ended = new Promise<unknown>((resolve) => started.once('exit', resolve).once('error', resolve)).then(() => {
      running = false;
    });

    const deadline = Date.now() + START_LIMIT_MS;
    while (running && Date.now() < deadline) {
      if (await recipe.isReady(log())) return;
      await sleep(100);
    }
    const lastLines = log().slice(-3000);
    await stop();
    throw new Error(`${recipe.script} did not start:\n${lastLines}`);
  }

  await start();
  return { stop, kill, restart: start };
}
