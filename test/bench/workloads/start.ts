import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { freePort } from '../../stack/servers.ts';
import { cleanEnv, type Env, tempFolder, uniqueName } from '../../support/lakeline.ts';
import type { Side, Workload } from '../harness/bench.ts';
import { openCatalog } from '../harness/catalog.ts';
import { figureOf, ratios, type Sample } from '../harness/figures.ts';
import { cached } from '../harness/inputs.ts';
import { assertNothingParked, lakelineCommand, lakelineEnv, post } from '../harness/lakeline.ts';
import { benchFile, cpuSecondsOf, peakMibOf, start as startProcess } from '../harness/processes.ts';
import { sampleEvents } from './intake.ts';

const FAAS = 'faas-js-runtime';
/** The last release for Node 20. */
const FAAS_VERSION = '3.0.2';
const STARTS = 5;

function installFaas(): Promise<string> {
  const args = [
    'install',
    '--no-audit',
    '--no-fund',
    '--no-update-notifier',
    '--ignore-scripts',
    `${FAAS}@${FAAS_VERSION}`,
  ];
  return cached(`${FAAS}-${FAAS_VERSION}`, (folder) =>
    promisify(execFile)('npm', [...args, '--prefix', folder], { cwd: folder }),
  );
}

/** Starts a server several times, each until it has answered one CloudEvent. The middle start by CPU counts. */
async function coldStarts(command: string[], env: Env): Promise<Record<string, Sample>> {
  const samples: Sample[] = [];
  // The one start more makes the ledger and the catalog's services, and warms the disk's cache.
  for (const event of (await sampleEvents()).slice(0, STARTS + 1)) {
    const port = await freePort();
    const headers = {
      'ce-specversion': '1.0',
      'ce-id': uniqueName(),
      'ce-source': '/bench',
      'ce-type': 'io.lakeline.openlineage.received',
    };
    const began = performance.now();
    // Each start has a new home and temporary folder, as a new container has.
    const server = startProcess(
      command,
      { ...env, PORT: `${port}`, HOME: tempFolder(), TMPDIR: tempFolder() },
      tempFolder(),
    );
    try {
      await server.until(
        () => post(`http://127.0.0.1:${port}/`, event, headers).then(() => true, unlessNotListening),
        10,
      );
      const seconds = (performance.now() - began) / 1000;
      samples.push({ units: 1, seconds, cpuSeconds: cpuSecondsOf(server.pid), peakMib: peakMibOf(server.pid) });
      assertNothingParked(server);
    } finally {
      await server.stop();
    }
  }
  const byCpu = samples.slice(1).sort((one, other) => Number(one.cpuSeconds) - Number(other.cpuSeconds));
  return { '': byCpu[STARTS >> 1] as Sample };
}

function unlessNotListening(error: Error): false {
  if ((error.cause as NodeJS.ErrnoException | undefined)?.code === 'ECONNREFUSED') return false;
  throw error;
}

const emptyFunction: Side = async () =>
  coldStarts([process.execPath, benchFile('peers/empty-function.cjs'), await installFaas()], cleanEnv({}));

const queued: Side = async (turn) => {
  const [kafka, prefix] = [await turn.stack.kafka(), uniqueName('bench')];
  await Promise.all(['inbox', 'lineage'].map((name) => kafka.create(`${prefix}.${name}`)));
  const settings = { KAFKA_BROKERS: kafka.brokers, KAFKA_TOPIC_PREFIX: prefix, LAKELINE_FUNCTIONS: 'none' };
  const env = await lakelineEnv(turn, await openCatalog(turn), 'postgres', settings);
  const samples = await coldStarts(lakelineCommand(turn, ['serve']), env);
  assert.equal(await kafka.size(`${prefix}.lineage`), STARTS + 1, 'The records in Kafka');
  return samples;
};

const applied: Side = async (turn) => {
  const catalog = await openCatalog(turn);
  const env = await lakelineEnv(turn, catalog, 'postgres', { LAKELINE_FUNCTIONS: 'lineage' });
  const samples = await coldStarts(lakelineCommand(turn, ['serve']), env);
  const pipelines = await catalog.client.get(`/pipelines?service=${catalog.services.pipelines}`);
  assert.equal(pipelines.data.length, STARTS + 1, 'The pipelines in the catalog');
  return samples;
};

export const start: Workload = {
  summary: 'From the start of a process to its first answer, beside an empty function on faas-js-runtime',
  sides: () => ({
    'event queued': { run: queued },
    'event applied': { run: applied },
    [FAAS]: { run: emptyFunction, isPeer: true },
  }),
  prepare: (_, isPeer) => (isPeer ? installFaas() : sampleEvents()),
  figures: (of) =>
    ['event queued', 'event applied'].map((side) =>
      figureOf(
        `${side}: CPU, times the empty function's`,
        ratios(of(side), of(FAAS), ({ cpuSeconds }) => cpuSeconds),
        { atMost: 1 },
      ),
    ),
};
