import type { BootstrapRequest } from '../../events/bootstrap.ts';
import type { AdminContext } from '../../shared/function.ts';
import { applyObject } from '../../shared/kubernetes/cluster.ts';
import { messageOf } from '../../shared/util/errors.ts';
import type { Remarks } from './run.ts';

export const FIELD_MANAGER = 'lakeline-bootstrap';

export interface Summary extends Remarks {
  status: 'ok' | 'failed';
  dryRun: boolean;
  release?: BootstrapRequest['release'];
  finishedAt: string;
  /** The services that the config switches on. */
  services: string[];
  /** How many changes were made, or planned. */
  writes: number;
}

export function summarize(facts: Omit<Summary, 'status' | 'finishedAt'>): Summary {
  return { status: facts.errors.length > 0 ? 'failed' : 'ok', ...facts, finishedAt: new Date().toISOString() };
}

export function summaryLine(summary: Summary): string {
  return `BOOTSTRAP_SUMMARY: ${JSON.stringify(summary)}\n`;
}

/** Writes the summary to the status ConfigMap. The catalog is set up either way, so a failure is only a warning. */
export async function publishStatus({ clients, dryRun }: AdminContext, summary: Summary): Promise<void> {
  const name = clients.config.bootstrap.statusConfigMap;
  if (name === undefined || dryRun) return;
  const data = { status: summary.status, 'summary.json': JSON.stringify(summary, null, 2) };
  await applyObject(clients.env, FIELD_MANAGER, { kind: 'ConfigMap', name, data }).catch((error: unknown) => {
    summary.warnings.push(messageOf(error));
  });
}
