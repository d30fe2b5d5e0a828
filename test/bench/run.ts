// npm run bench -- [WORKLOAD...] [OPTIONS]. README.md has the method and the options.

import { messageOf } from '../../shared/util/errors.ts';
import { runWorkload, type Workload } from './harness/bench.ts';
import { type Options, readOptions, UsageError } from './harness/options.ts';
import { type Report, reportLines, summaryLines } from './harness/report.ts';
import { Stack } from './harness/stack.ts';
import { append } from './workloads/append.ts';
import { growCatalog } from './workloads/big-catalog.ts';
import { contractAgreement, contractCheck } from './workloads/contract-check.ts';
import { contractFreshness } from './workloads/contract-fresh.ts';
import { dbt, growDbt } from './workloads/dbt.ts';
import { deltaLog, growDeltaLog } from './workloads/delta-log.ts';
import { freshness } from './workloads/freshness.ts';
import { iceberg, icebergFreshness } from './workloads/iceberg.ts';
import { intake } from './workloads/intake.ts';
import { growLineage, lineage } from './workloads/lineage.ts';
import { lone } from './workloads/lone.ts';
import { monitor } from './workloads/monitor.ts';
import { growPropagate, propagate } from './workloads/propagate.ts';
import { backlog, burst } from './workloads/queued.ts';
import { sharedInput } from './workloads/shared-input.ts';
import { soak } from './workloads/soak.ts';
import { start } from './workloads/start.ts';
import { growSync, sync } from './workloads/sync.ts';
import { workers } from './workloads/workers.ts';

const TARGETS: Record<string, Workload> = {
  'delta-log': deltaLog,
  append,
  burst,
  sync,
  lineage,
  lone,
  'shared-input': sharedInput,
  dbt,
  start,
  intake,
  backlog,
  freshness,
  iceberg,
  'iceberg-fresh': icebergFreshness,
  propagate,
  monitor,
  'contract-fresh': contractFreshness,
  'contract-check': contractCheck,
  'contract-agree': contractAgreement,
};
const GROWTH: Record<string, Workload> = {
  'grow-delta-log': growDeltaLog,
  'grow-sync': growSync,
  'grow-lineage': growLineage,
  'grow-dbt': growDbt,
  'grow-catalog': growCatalog,
  'grow-propagate': growPropagate,
  workers,
};
const ALL = { ...TARGETS, ...GROWTH, soak };
const GROUPS: Record<string, Record<string, Workload>> = { targets: TARGETS, growth: GROWTH, all: ALL };

function chosen({ names }: Options): [string, Workload][] {
  return (names.length > 0 ? names : ['targets']).flatMap((name) => {
    const found = Object.entries(GROUPS[name] ?? ALL).filter(([key]) => GROUPS[name] || key === name);
    if (found.length === 0) throw new UsageError(`There is no workload ${name}`);
    return found;
  });
}

function usage(): string {
  const lines = Object.entries(ALL).map(([name, { summary }]) => `  ${name.padEnd(15)}${summary}`);
  return [
    'npm run bench -- [targets|growth|all|WORKLOAD...] [OPTIONS]',
    ...lines,
    'Options: test/bench/README.md',
  ].join('\n');
}

async function main(): Promise<number> {
  let options: Options;
  let workloads: [string, Workload][];
  try {
    options = readOptions(process.argv.slice(2));
    workloads = chosen(options);
  } catch (error) {
    console.error(`${messageOf(error)}\n${usage()}`);
    return 2;
  }
  if (options.help) {
    console.log(usage());
    return 0;
  }
  const [stack, reports]: [Stack, Report[]] = [new Stack(), []];
  // With --json, stdout has one line for each workload.
  const show = (lines: string[]) => (options.json ? console.error : console.log)(lines.join('\n'));
  for (const [name, workload] of workloads) {
    const report = await runWorkload(name, workload, options, stack);
    reports.push(report);
    if (options.json) console.log(JSON.stringify(report));
    if (!options.prepare || report.failures.length > 0) show(reportLines(report, options.routes));
  }
  if (reports.length > 1 && !options.prepare) show(summaryLines(reports));
  await stack.stop();
  return reports.some(({ failures, figures }) => failures.length > 0 || figures.some(({ met }) => met === false))
    ? 1
    : 0;
}

process.env.AWS_EC2_METADATA_DISABLED = 'true';
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
// Exit handlers end every process that the harness started.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));
process.exit(await main());
