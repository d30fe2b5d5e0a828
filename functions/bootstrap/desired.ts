import type { Options } from './options.ts';
import { IfGiven } from './setting.ts';

/** Without a token, the Iceberg connector takes the connection for a Hive catalog. */
const NESSIE_PLACEHOLDER_TOKEN = 'nessie-rest-no-auth';

export interface DesiredPipeline {
  type: 'metadata' | 'profiler' | 'autoClassification' | 'usage' | 'dbt';
  /** Tells dbt pipelines apart. */
  project?: string;
  /** Empty means that the pipeline should be absent or disabled. */
  schedule: string;
  config: object;
}

export interface DesiredService {
  kind: 'databaseService' | 'dashboardService' | 'pipelineService';
  name: string;
  serviceType: string;
  /** The service's own domain, if the config names one. */
  domain?: string;
  /** Excludes the login, which `loginFor` supplies. */
  connection?: object;
  pipelines: DesiredPipeline[];
  /** The function that writes this service's tables. A native metadata pipeline would conflict with it. */
  fedBy?: string;
}

/** `markDeletedTables` defaults to true, which soft-deletes every table that the connector does not see. */
const KEEPING_TABLES = { type: 'DatabaseMetadata', markDeletedTables: false };

export function desiredServices(options: Options): DesiredService[] {
  const { hive, delta, superset, openlineage, nessie } = options;
  return [
    hive.enabled && hiveService(options),
    delta.enabled && deltaService(options),
    superset.enabled && supersetService(options),
    openlineage.enabled && openlineageService(options),
    nessie.enabled === true && nessie.icebergEnabled && nessieService(options),
  ].filter((service) => service !== false);
}

function hiveService(options: Options): DesiredService {
  const { hive } = options;
  const { profilerEnabled, storeSampleData, sampleDataCount } = hive;
  return {
    kind: 'databaseService',
    name: options.services.hive,
    serviceType: 'Hive',
    domain: hive.domain,
    // No `metastoreConnection`: with one, Spark's tables show a single stub column.
    connection: { hostPort: hive.hostPort },
    pipelines: [
      { type: 'metadata', schedule: hive.schedule, config: KEEPING_TABLES },
      { type: 'profiler', schedule: profilerEnabled ? hive.profilerSchedule : '', config: { type: 'Profiler' } },
      {
        type: 'autoClassification',
        schedule: profilerEnabled ? hive.autoClassificationSchedule : '',
        config: { type: 'AutoClassification', enableAutoClassification: true, storeSampleData, sampleDataCount },
      },
      { type: 'usage', schedule: hive.usageEnabled ? hive.usageSchedule : '', config: { type: 'DatabaseUsage' } },
      ...hive.dbtProjects.map((project) => dbtPipeline(options, project)),
    ],
  };
}

function dbtPipeline(options: Options, project: Options['hive']['dbtProjects'][number]): DesiredPipeline {
  const dbtConfigSource = {
    dbtConfigType: 's3',
    dbtSecurityConfig: awsConfig(options),
    dbtPrefixConfig: { dbtBucketName: project.bucket ?? options.bucket, dbtObjectPrefix: project.prefix || undefined },
  };
  return { type: 'dbt', project: project.name, schedule: project.schedule, config: { type: 'DBT', dbtConfigSource } };
}

function deltaService(options: Options): DesiredService {
  const { domain, prefix, nativeIngestion, schedule } = options.delta;
  const connection = { securityConfig: awsConfig(options) };
  return {
    kind: 'databaseService',
    name: options.services.delta,
    serviceType: 'DeltaLake',
    domain,
    connection: { configSource: { connection, bucketName: options.bucket, prefix: prefix || undefined } },
    pipelines: [{ type: 'metadata', schedule: nativeIngestion ? schedule : '', config: KEEPING_TABLES }],
    fedBy: 'delta',
  };
}

function supersetService({ superset, services }: Options): DesiredService {
  const config = { type: 'DashboardMetadata', lineageInformation: { dbServicePrefixes: [services.hive] } };
  return {
    kind: 'dashboardService',
    name: superset.name,
    serviceType: 'Superset',
    domain: superset.domain,
    connection: { hostPort: superset.url, connection: { provider: superset.provider } },
    pipelines: [{ type: 'metadata', schedule: superset.schedule, config }],
  };
}

/** This service gets no connection: an OpenLineage connection must name a Kafka topic for the server to read. */
function openlineageService({ openlineage, services }: Options): DesiredService {
  const { domain } = openlineage;
  return { kind: 'pipelineService', name: services.pipelines, serviceType: 'OpenLineage', domain, pipelines: [] };
}

function nessieService(options: Options): DesiredService {
  const { domain, nativeIngestion, restUri, warehouse, schedule } = options.nessie;
  const connection = {
    uri: restUri,
    token: new IfGiven(NESSIE_PLACEHOLDER_TOKEN, { secret: true }),
    fileSystem: { type: awsConfig(options) },
  };
  return {
    kind: 'databaseService',
    name: options.services.nessie,
    serviceType: nativeIngestion ? 'Iceberg' : 'CustomDatabase',
    domain,
    connection: nativeIngestion ? { catalog: { name: 'nessie', connection, warehouseLocation: warehouse } } : undefined,
    pipelines: [{ type: 'metadata', schedule: nativeIngestion ? schedule : '', config: KEEPING_TABLES }],
    fedBy: 'nessie',
  };
}

function awsConfig({ s3 }: Options): object {
  return {
    awsRegion: new IfGiven(s3.region, { fallback: 'us-east-1' }),
    endPointURL: new IfGiven(s3.endpoint),
  };
}
