import type { BranchImpact } from '../../functions/impact/of-branch.ts';
import type { TableImpact } from '../../functions/impact/of-table.ts';
import { parseLocation } from '../../shared/storage/location.ts';
import type { Env } from '../../shared/util/env.ts';
import { SettingsError } from '../../shared/util/errors.ts';
import { branchReport, tableReport } from './impact-report.ts';
import { STYLES } from './impact-styles.ts';
import { print, printJson } from './output.ts';
import { withBackend } from './with-backend.ts';

export interface ImpactFlags {
  json?: boolean;
  ref?: string;
  into?: string;
  format?: string;
}

/** With `--ref`, exits with 0 only if the merge is known to break nothing. */
export async function impact(env: Env, table: string | undefined, flags: ImpactFlags): Promise<number> {
  const { ref, into, json, format = 'text' } = flags;
  const style = STYLES.get(format.toLowerCase());
  if (!style) throw new SettingsError('--format must be text or markdown');
  if ((table === undefined) === (ref === undefined) || (table ?? ref)?.trim() === '')
    throw new SettingsError('Give either TABLE[.COLUMN] or --ref BRANCH');
  if (into !== undefined && (ref === undefined || into.trim() === ''))
    throw new SettingsError('--into takes a branch, and goes with --ref');
  const data = { table: table && /^(\.\.?\/|file:)/i.test(table) ? parseLocation(table) : table, ref, into };
  const outcome = await withBackend(env, 'read', (backend) => backend.call('impact', data));
  const answer = outcome.impact as TableImpact | BranchImpact;
  if (json) printJson(answer);
  else print('verdict' in answer ? branchReport(answer, style) : tableReport(answer, style));
  return 'verdict' in answer && answer.verdict !== 'safe' ? 1 : 0;
}
