import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { CHECKOUT } from '../../support/build.ts';
import type { Json } from '../../support/catalog.ts';
import { tempFolder } from '../../support/temp.ts';

export const RULES_FILE = join(CHECKOUT, 'deploy/monitoring/alerts.yaml');
export const rules: Json[] = parse(readFileSync(RULES_FILE, 'utf8')).groups[0].rules;

const dashboard = JSON.parse(readFileSync(join(CHECKOUT, 'deploy/monitoring/dashboard.json'), 'utf8'));

/** With Grafana's variables filled in. */
export const queries: { title: string; expr: string }[] = dashboard.panels.flatMap(({ title, targets }: Json) =>
  targets.map(({ expr }: Json) => ({
    title,
    expr: expr.replaceAll('$__rate_interval', '5m').replaceAll('$namespace', '.*'),
  })),
);

/** Fails the test unless promtool is content. */
export function promtool(args: string[], input?: string): string {
  const { error, status, stdout, stderr } = spawnSync('promtool', args, { input, encoding: 'utf8' });
  if (error) throw new Error(`promtool must be on PATH; Debian has it in the package prometheus: ${error.message}`);
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

export function fileOf(content: object): string {
  const file = join(tempFolder(), 'rules.yaml');
  writeFileSync(file, JSON.stringify(content));
  return file;
}
