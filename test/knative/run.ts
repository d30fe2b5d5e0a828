// The command line that runs the chart behind Knative's data plane. test/stack/README.md describes it.
import { Command } from 'commander';
import { startKnativeStack } from './stack.ts';

process.env.AWS_EC2_METADATA_DISABLED = 'true';
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

const options = new Command('npm run knative --')
  .requiredOption('--source <folder>', 'a checkout of knative-extensions/eventing-kafka-broker')
  .option('--values <files...>', 'further values for the chart')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<{ source: string; values?: string[] }>();

// An exit ends the processes that have started so far.
let onSignal = (): unknown => process.exit(1);
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => onSignal());

console.error("Starting. The first start downloads the servers, and compiles Knative's data plane.");
const stack = await startKnativeStack(options).catch((error: Error) => {
  console.error(error.message);
  process.exit(1);
});
const { kafka, minio, postgres, catalog, bucket, token, logs } = stack;
console.log(`LAKELINE_URL=${stack.service('gateway').url}
LAKELINE_TOKEN=${token}

Catalog  ${catalog.url}
MinIO    ${minio.endpoint}, bucket ${bucket}, keys ${minio.accessKey} and ${minio.secretKey}
Kafka    ${kafka.brokers}
Ledger   ${postgres.url}
Logs     ${logs}

Ctrl-C stops it all, and deletes all but the logs.`);

onSignal = () => {
  // npm and tsx each pass the signal on.
  onSignal = () => {};
  void stack.stop().finally(() => process.exit(0));
};
