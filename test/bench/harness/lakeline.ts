import assert from 'node:assert/strict';
import { resolve } from 'node:path';
import { builtCli } from '../../support/build.ts';
import type { Json } from '../../support/catalog.ts';
import { cleanEnv, type Env, tempConfig, tempLedger } from '../../support/lakeline.ts';
import type { Turn } from './bench.ts';
import type { Catalog } from './catalog.ts';
import type { Sample } from './figures.ts';
import { runToEnd, type Started, start, type Usage } from './processes.ts';

export function lakelineCommand({ options: { cpuProf }, cli = builtCli() }: Turn, args: string[]): string[] {
  const profiling = cpuProf ? ['--cpu-prof', `--cpu-prof-dir=${resolve(cpuProf)}`] : [];
  return [process.execPath, ...profiling, cli, ...args];
}

/** Settings with a new ledger, of the given kind unless `--ledger` names the other. */
export async function lakelineEnv(
  turn: Turn,
  catalog: Catalog,
  ledger: 'sqlite' | 'postgres',
  more: Env = {},
): Promise<Env> {
  // A baseline may be from before REST catalogs, and would refuse that key.
  const { icebergRest: _, ...released } = catalog.services;
  return cleanEnv({
    ...catalog.env,
    LAKELINE_LEDGER: (turn.options.ledger ?? ledger) === 'postgres' ? await turn.stack.newDatabase() : tempLedger(),
    LAKELINE_CONFIG: tempConfig({ services: turn.cli ? released : catalog.services }),
    NODE_OPTIONS: turn.options.nodeOptions,
    ...more,
  });
}

/** Gives a function that measures a command. Its start-up is what `lakeline problems` takes on an empty ledger. */
export async function commandRunner(turn: Turn, catalog: Catalog, more: Env = {}) {
  const env = await lakelineEnv(turn, catalog, 'sqlite', more);
  const problems = () => runToEnd([process.execPath, turn.cli ?? builtCli(), 'problems'], env);
  // The first run makes the ledger, and warms the disk's cache.
  await problems();
  const idle = await problems();
  return (args: string[], units: number): Promise<Sample> =>
    catalog.measure(async () => lessStartUp(units, await runToEnd(lakelineCommand(turn, args), env), idle));
}

export function lessStartUp(units: number, whole: Usage, startUp: Omit<Usage, 'peakMib'>): Sample {
  return {
    units,
    seconds: whole.seconds - startUp.seconds,
    cpuSeconds: whole.cpuSeconds - startUp.cpuSeconds,
    peakMib: whole.peakMib,
    startSeconds: startUp.seconds,
    startCpuSeconds: startUp.cpuSeconds,
  };
}

export async function post(url: string, body: string, headers: Record<string, string> = {}): Promise<void> {
  const response = await fetch(url, {
    method: 'POST',
    body,
    headers: { 'content-type': 'application/json', ...headers },
  });
  const text = await response.text();
  assert(response.ok, `${url} answered ${response.status}: ${text}`);
}

export interface Serving extends Started {
  url: string;
  log(): Json[];
}

/** Starts `lakeline serve` for this turn, and resolves once it listens. */
export async function serve(turn: Turn, env: Env): Promise<Serving> {
  const started = start(lakelineCommand(turn, ['serve']), { PORT: '0', ...env });
  turn.defer(started.stop);
  const log = (): Json[] => (started.read('stderr').match(/^\{.*\n/gm) ?? []).map((line) => JSON.parse(line));
  const { url } = await started.until(() => log().find(({ msg }) => msg === 'listening'), 10);
  return { ...started, url, log };
}

export function assertNothingParked(server: Started): void {
  const parked = /^.*"msg":"parked".*$/m.exec(server.read('stderr'));
  assert(!parked, `An event was parked: ${parked}`);
}
