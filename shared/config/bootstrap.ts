import * as z from 'zod';

const name = z
  .string()
  .trim()
  .regex(/^\w[\w -]{0,127}$/, 'use up to 128 letters, digits, spaces, - and _');
const bucket = z.string().regex(/^[a-z0-9][\w.-]*$/i, 'give the bucket name alone');
const httpUrl = z
  .url({ protocol: /^https?$/, error: 'give an http:// or https:// URL', abort: true })
  .refine((text) => {
    const { username, password } = new URL(text);
    return !username && !password;
  }, 'a URL must not hold a user name or password');
const objectName = z.string().regex(/^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/, 'give a Kubernetes object name');
// A token is matched to its user by the local part of an email address, which the server stores in lower case.
const botName = z.string().regex(/^[a-z][a-z0-9-]{0,63}$/, 'use lower-case letters, digits and -');

const cron = z
  .string()
  .trim()
  .regex(/^$|^[\w*?#,/-]+( +[\w*?#,/-]+){4}$/, 'give five cron fields, or "" for no pipeline');

/** Nessie puts a ref, and after a `|` a warehouse, behind `/iceberg`. */
const restUri = httpUrl.refine(
  (text) => !/\/iceberg\/+[^/]/.test(new URL(text).pathname) || /\/iceberg\/*$/.test(text),
  'leave the ref out: the URI ends in /iceberg',
);

/** The service's own domain, in place of the default one. A subdomain is `parent.child`. */
const domain = z
  .string()
  .trim()
  .regex(/^[^."\n:]{1,128}(\.[^."\n:]{1,128})*$/, 'give a name, or parent.child')
  .optional();

const dbtProject = z.strictObject({
  /** Names the pipeline. */
  name,
  /** Where the artifacts are. Default: the bucket of `delta`. */
  bucket: bucket.optional(),
  /** The folder of `manifest.json` in the bucket. */
  prefix: z.string().default(''),
  /** Cron; empty for no pipeline. */
  schedule: cron.default('20 */2 * * *'),
});

const hive = z.strictObject({
  /** Whether the service is set up. */
  enabled: z.boolean().default(true),
  domain,
  /** HiveServer2 or Kyuubi. */
  hostPort: z
    .string()
    .regex(/^[^\s/@]+:\d{1,5}$/, 'give host:port')
    .default('hive-server:10000'),
  /** Cron of the metadata pipeline; empty for none, as with every schedule. */
  schedule: cron.default('5 */2 * * *'),
  /** One switch for the profiler and auto-classification pipelines. */
  profilerEnabled: z.boolean().default(true),
  /** Cron of the profiler. */
  profilerSchedule: cron.default('30 2 * * *'),
  /** Cron of auto-classification. */
  autoClassificationSchedule: cron.default('35 */6 * * *'),
  /** Whether auto-classification stores sample rows. HIVE_STORE_SAMPLE_DATA wins. */
  storeSampleData: z.boolean().default(false),
  /** The most rows that it samples. HIVE_SAMPLE_DATA_COUNT wins. */
  sampleDataCount: z.int32().positive().default(50),
  /** Whether there is a usage pipeline. */
  usageEnabled: z.boolean().default(false),
  /** Cron of the usage pipeline. */
  usageSchedule: cron.default('10 */4 * * *'),
  /** One dbt pipeline for each, reading from S3. */
  dbtProjects: z
    .array(dbtProject)
    .refine((projects) => new Set(projects.map((one) => one.name)).size === projects.length, 'names must differ')
    .default([]),
});

const delta = z.strictObject({
  /** Whether the service is set up. */
  enabled: z.boolean().default(true),
  domain,
  /** Default: the first of `buckets`, or else `lakehouse`. */
  bucket: bucket.optional(),
  /** The folder in the bucket that holds the tables. */
  prefix: z.string().default(''),
  /** Runs OpenMetadata's own Delta connector. Never together with the `delta` function. */
  nativeIngestion: z.boolean().default(false),
  /** Cron of that connector. */
  schedule: cron.default('25 */2 * * *'),
});

const superset = z.strictObject({
  /** Whether the service is set up. */
  enabled: z.boolean().default(true),
  domain,
  /** The service's name in the catalog. */
  name: name.default('superset'),
  /** Superset's address. The login is SUPERSET_USERNAME and SUPERSET_PASSWORD. */
  url: httpUrl.default('http://superset:8088'),
  /** How Superset checks that login. */
  provider: z.enum(['db', 'ldap']).default('db'),
  /** Cron of the metadata pipeline. */
  schedule: cron.default('45 */2 * * *'),
});

const openlineage = z.strictObject({
  /** Whether the service is set up. */
  enabled: z.boolean().default(true),
  domain,
});

const nessie = z.strictObject({
  /** Whether there is a Nessie. Default: whether NESSIE_URL is set. */
  enabled: z.boolean().optional(),
  /** Whether it holds Iceberg tables. The service is set up only if both are true. */
  icebergEnabled: z.boolean().default(true),
  domain,
  /** Runs the Iceberg connector of OpenMetadata 1.12. Never together with the `nessie` function. */
  nativeIngestion: z.boolean().default(false),
  /** Nessie's Iceberg REST endpoint, with no ref, for that connector. */
  restUri: restUri.default('http://nessie:19120/iceberg'),
  /** The warehouse name that the connector asks for. */
  warehouse: z.string().min(1).default('nessie_catalog'),
  /** Cron of that connector. */
  schedule: cron.default('15 */2 * * *'),
});

const governance = z.strictObject({
  /** When false, no domain or data product is made, and only a service's own domain is assigned. */
  enabled: z.boolean().default(true),
  /** The default domain. */
  domain: name.default('lakehouse'),
  /** Whether each service gets a subdomain of its name, or the domain itself. */
  layout: z.enum(['subdomains', 'flat']).default('subdomains'),
  /** An empty data product to make in the default domain. */
  dataProduct: name.optional(),
});

const bot = z
  .strictObject({
    /** False when the tokens come from elsewhere: no bot is made and no token written. */
    enabled: z.boolean().default(true),
    /** The bot whose token is OPENMETADATA_TOKEN. */
    name: botName.default('lakeline-bot'),
    /** The bot whose token is OPENMETADATA_TOKEN_LINEAGE. The default is OpenMetadata's own. */
    lineageName: botName.default('lineage-bot'),
    /** The Kubernetes Secret that gets both tokens. */
    secret: objectName.optional(),
    /** A folder that gets a file for each token. BOOTSTRAP_TOKEN_FOLDER wins. */
    folder: z.string().min(1).optional(),
  })
  .refine((bots) => bots.name !== bots.lineageName, 'name and lineageName must differ');

/** Holds no secret: those come from the environment. */
export const bootstrapSchema = z.strictObject({
  /** How long to wait for the server. BOOTSTRAP_WAIT_SECONDS wins. */
  waitSeconds: z.number().nonnegative().default(300),
  /** Whether a new pipeline also runs once, right after it is deployed. */
  triggerPipelines: z.boolean().default(true),
  /** Object storage as OpenMetadata's connectors reach it. */
  s3: z
    .strictObject({
      /** Default: AWS_ENDPOINT_URL. */
      endpoint: httpUrl.optional(),
      /** Default: AWS_REGION, or else `us-east-1`. */
      region: z.string().min(1).optional(),
    })
    .prefault({}),
  /** The service named by `services.hive`. */
  hive: hive.prefault({}),
  /** The service named by `services.delta`. */
  delta: delta.prefault({}),
  /** The dashboard service. */
  superset: superset.prefault({}),
  /** The service named by `services.pipelines`. */
  openlineage: openlineage.prefault({}),
  /** The service named by `services.nessie`. */
  nessie: nessie.prefault({}),
  /** Domains and the data product. */
  governance: governance.prefault({}),
  /** The bots, and where their tokens go. */
  bot: bot.prefault({}),
  /** The Kubernetes ConfigMap that gets the summary. */
  statusConfigMap: objectName.optional(),
});

export type BootstrapConfig = z.output<typeof bootstrapSchema>;
