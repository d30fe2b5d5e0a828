import { pythonWith } from '../../stack/python.ts';
import { cleanEnv, type Env } from '../../support/lakeline.ts';
import type { Catalog } from './catalog.ts';
import type { Sample } from './figures.ts';
import { benchFile, runToEnd } from './processes.ts';

export const CONNECTOR = 'connector';

// The package imports cachetools and pandas without asking for them. Newer dbt-core downloads a binary as it builds.
const PACKAGES = [
  'openmetadata-ingestion[deltalake-storage,dbt,kafka,pandas]==1.12.5.6',
  'cachetools',
  'pyarrow~=16.0',
  'dbt-core<1.12',
];

export async function connectorPython(): Promise<string> {
  return process.env.BENCH_CONNECTOR_PYTHON || pythonWith(PACKAGES);
}

/** Runs one of OpenMetadata's own connectors. `source` is that part of its workflow's configuration. */
export async function runConnector(catalog: Catalog, source: object, units: number, more: Env = {}): Promise<Sample> {
  const command = [await connectorPython(), benchFile('peers/connector.py'), JSON.stringify(source)];
  const env = cleanEnv({ ...catalog.env, DO_NOT_TRACK: '1', ...more });
  return catalog.measure(async () => {
    const { stdout, peakMib } = await runToEnd(command, env);
    return { units, peakMib, ...JSON.parse(stdout.trim().split('\n').at(-1) as string) };
  });
}
