import assert from 'node:assert/strict';
import { join } from 'node:path';
import { uniqueName } from '../../support/lakeline.ts';
import { countFigure, growthOf, OURS, rateFigure, type Side, type Turn, type Workload } from '../harness/bench.ts';
import { type Catalog, createTables, openCatalog } from '../harness/catalog.ts';
import { checkEach, checkEdges } from '../harness/checks.ts';
import { CONNECTOR, connectorPython, runConnector } from '../harness/connector.ts';
import { generated, type Input } from '../harness/inputs.ts';
import { openWorkers } from '../harness/workers.ts';

const RUNS = 2000;
/** The catalog's statuses are asked for by time, and the generator's runs lie in these years. */
const ALL_TIME = `startTs=${Date.UTC(2026, 0)}&endTs=${Date.UTC(2036, 0)}`;

type Runs = Input & { runs: number; jobs: number; file: string; nextFile: string };

/** Every job runs at least four times. */
export async function lineageRuns(
  turn: Turn,
  runs = turn.sized(RUNS),
  mostJobs = turn.options.jobs * turn.grown,
  inputs: 'mixed' | 'shared' | 'own' = 'mixed',
): Promise<Runs> {
  const jobs = Math.min(Math.round(mostJobs), Math.ceil(runs / 4));
  const input = await generated('lineage-runs', ['--runs', runs, '--jobs', jobs, '--inputs', inputs]);
  const [file, nextFile] = [join(input.folder, 'runs.ndjson'), join(input.folder, 'next-runs.ndjson')];
  return { ...input, runs, jobs, file, nextFile };
}

export async function checkRuns({ client, services }: Catalog, { expected }: Runs, runs: number): Promise<void> {
  await checkEdges(client, services.hive, expected);
  const jobs: string[] = expected.jobs;
  await checkEach(jobs.entries(), async ([index, job]) => {
    const statuses = await client.get(`/pipelines/${services.pipelines}.lakehouse-${job}/status?${ALL_TIME}`);
    const states = statuses?.data.map(({ executionStatus }: { executionStatus: string }) => executionStatus);
    assert.deepEqual(states, Array(Math.ceil((runs - index) / jobs.length)).fill('Successful'), `The runs of ${job}`);
  });
}

const ours: Side = async (turn) => {
  const [input, catalog] = [await lineageRuns(turn), await openCatalog(turn)];
  await createTables(catalog, input.expected);
  const workers = await openWorkers(turn, catalog, ['lineage']);
  await workers.kafka.sendFile(workers.inbox, input.file);
  const startUp = await workers.start();
  const runs = { ...(await workers.drain(input.runs)), ...startUp };
  await checkRuns(catalog, input, input.runs);
  const next = await workers.drain(input.jobs, () => workers.kafka.sendFile(workers.inbox, input.nextFile));
  await checkRuns(catalog, input, input.runs + input.jobs);
  return { runs, 'next run': next };
};

const theirs: Side = async (turn) => {
  const [input, catalog, kafka] = [await lineageRuns(turn), await openCatalog(turn), await turn.stack.kafka()];
  await createTables(catalog, input.expected);
  async function pass(file: string, units: number) {
    const topicName = uniqueName('bench');
    await kafka.create(topicName);
    await kafka.sendFile(topicName, file);
    const brokerConfig = {
      brokersUrl: kafka.brokers,
      topicName,
      consumerGroupName: topicName,
      consumerOffsets: 'earliest',
      poolTimeout: 0.5,
      sessionTimeout: 3,
      securityProtocol: 'PLAINTEXT',
    };
    const source = {
      type: 'openlineage',
      serviceName: catalog.services.pipelines,
      serviceConnection: { config: { type: 'OpenLineage', brokerConfig } },
      sourceConfig: {
        config: { type: 'PipelineMetadata', lineageInformation: { dbServiceNames: [catalog.services.hive] } },
      },
    };
    const sample = await runConnector(catalog, source, units);
    assert.equal(await kafka.lag(topicName, topicName), 0, 'The connector left events unread');
    await checkEdges(catalog.client, catalog.services.hive, input.expected);
    return sample;
  }
  return { runs: await pass(input.file, input.runs), 'next run': await pass(input.nextFile, input.jobs) };
};

const prepare: Workload['prepare'] = (turn, isPeer) => Promise.all([lineageRuns(turn), isPeer && connectorPython()]);

export const lineage: Workload = {
  summary: "2,000 OpenLineage runs from Kafka, and then each job's next run, beside the official connector",
  sides: () => ({ [OURS]: { run: ours }, [CONNECTOR]: { run: theirs, isPeer: true } }),
  prepare,
  figures: (of) => [
    rateFigure('runs', of(OURS, 'runs'), of(CONNECTOR, 'runs'), 20),
    rateFigure('next run', of(OURS, 'next run'), of(CONNECTOR, 'next run'), 20),
    countFigure('next run: writes', of(OURS, 'next run'), ({ writes, units }) => Number(writes) / units, 1),
    countFigure(
      'next run: reads',
      of(OURS, 'next run'),
      (pass) => (Number(pass.calls) - Number(pass.writes)) / pass.units,
      2,
    ),
  ],
};

export const growLineage = growthOf('lineage', { run: ours, passes: ['runs'], prepare });
