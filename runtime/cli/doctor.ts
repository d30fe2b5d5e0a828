import { groupBy } from '../../shared/util/collections.ts';
import { type Env, tokenSetting, urlSetting } from '../../shared/util/env.ts';
import { attempt, type Finding, type Remedy, type Report, type Status } from '../doctor/finding.ts';
import { print, printJson, warn } from './output.ts';
import type { WriteFlags } from './writing.ts';

interface DoctorFlags extends WriteFlags {
  conformance?: boolean;
}

const REMOTE_DEADLINE_MS = { checks: 45_000, conformance: 240_000 };
const LINGER_MS = 500;
const LABELS: Record<Status, string> = { ok: 'ok', kinder: 'kinder', skipped: '-', warning: 'WARN', failed: 'FAIL' };

export async function doctor(env: Env, flags: DoctorFlags): Promise<number> {
  const url = urlSetting(env, 'LAKELINE_URL');
  const report = await (url ? askRemote(env, url, flags) : examineHere(env, flags));
  if (flags.json) printJson(report);
  else print(reportLines(report));
  // Force the exit: a driver may still be waiting for a server after its check has timed out.
  process.stdout.write('', () => setTimeout(() => process.exit(), LINGER_MS).unref());
  return report.ok ? 0 : 1;
}

async function examineHere(env: Env, { conformance, dryRun }: DoctorFlags): Promise<Report> {
  const interrupted = new AbortController();
  const interrupt = (): void => {
    warn('Stopping, once the scratch service is removed');
    interrupted.abort();
  };
  // Not `once`: npx and npm forward the terminal's Ctrl-C, so the signal arrives twice.
  if (conformance && !dryRun) for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, interrupt);
  const { examine } = await import('../doctor/examine.ts');
  return examine(env, { conformance, dryRun, signal: interrupted.signal });
}

async function askRemote(env: Env, url: string, { conformance = false, dryRun = false }: DoctorFlags): Promise<Report> {
  const { Remote } = await import('./remote-backend.ts');
  const remote = new Remote(url, tokenSetting(env, 'LAKELINE_TOKEN'));
  const patient = { env, deadlineMs: REMOTE_DEADLINE_MS[conformance ? 'conformance' : 'checks'] };
  const remedy: Remedy = {
    fix: 'Start that Lakeline, or correct LAKELINE_URL and LAKELINE_TOKEN. To check the settings of this shell instead',
    command: 'LAKELINE_URL= lakeline doctor',
  };
  let report: Report = { ok: false, checks: [] };
  const reached = await attempt(
    'lakeline',
    patient,
    () => remedy,
    async () => {
      report = await remote.ask<Report>(`/doctor?conformance=${conformance}&dryRun=${dryRun}`, {});
      return [{ check: 'lakeline', status: 'ok', message: `The Lakeline at ${url} checked its own set-up` }];
    },
  );
  return { ...report, checks: [...reached, ...report.checks] };
}

function reportLines({ checks, conformance = [] }: Report): string[] {
  const byStatus = groupBy([...checks, ...conformance], ({ status }) => status);
  const counts = (['failed', 'warning', 'ok', 'kinder', 'skipped'] as const).flatMap((status) => {
    const count = byStatus.get(status)?.length;
    return count ? [`${count} ${status}${status === 'warning' && count > 1 ? 's' : ''}`] : [];
  });
  const probes = conformance.length > 0 ? ['', 'What Lakeline assumes of the catalog:', ...table(conformance)] : [];
  return [...table(checks), ...probes, '', counts.join(', ')];
}

function table(findings: Finding[]): string[] {
  const width = Math.max(...findings.map(({ check }) => check.length));
  const indent = ' '.repeat(8);
  return findings.flatMap(({ check, status, message, fix, command }) => {
    const [first, ...more] = message.split('\n');
    return [
      `${LABELS[status].padEnd(indent.length)}${check.padEnd(width)}  ${first}`,
      ...more.map((line) => indent + line),
      ...(fix ? [`${indent}Fix: ${fix}${command ? ':' : ''}`] : []),
      ...(command ? [`${indent}  ${command}`] : []),
    ];
  });
}
