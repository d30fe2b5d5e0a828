import type { DbtArtifactsChanged } from '../../events/dbt.ts';
import { checkpoints, readCheckpoint, searchedKey } from '../../shared/claims/checkpoint.ts';
import type { StoredClaim } from '../../shared/claims/claim.ts';
import { problems } from '../../shared/claims/problems.ts';
import { records } from '../../shared/claims/record.ts';
import { claims } from '../../shared/claims/store.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import type { Work } from '../../shared/engine/state/work.ts';
import type { Context, Forgetting } from '../../shared/function.ts';
import type { LedgerReader } from '../../shared/ledger/ledger.ts';
import type { Write } from '../../shared/ledger/store.ts';
import type { Withdrawal } from '../../shared/ownership/last-applied.ts';
import { matchesPattern } from '../../shared/resolver/patterns.ts';
import { coveringLocation } from '../../shared/resolver/selection.ts';
import { forgetLetters, forgetRows } from '../../shared/withdrawal/staging.ts';
import { appliedKey } from './apply-project.ts';
import { ELSEWHERE } from './environment.ts';
import { type Header, headerKey, nodeKey } from './memory.ts';
import { runsWithdrawn } from './pipeline.ts';

const SCOPE = /^(dbt (.+?) in .+?): /s;

export async function forgetProjects(what: Forgetting, context: Context): Promise<Work[]> {
  const isNamed = (name: string): boolean =>
    what.dbt.some((pattern) => matchesPattern(pattern.toLowerCase(), name.toLowerCase()));
  const isCovered = (folder: string | undefined): boolean => what.all || coveringLocation(what, folder) !== undefined;
  return [
    ...(await withdrawProjects(context, 'forgotten', (name, folder) => isNamed(name) || isCovered(folder))),
    ...(await forgetLetters<DbtArtifactsChanged>(context, 'dbt', ({ location }) => isCovered(location))),
    ...(what.all ? await forgetRows(context, checkpoints, 'dbt ') : []),
  ];
}

/** Withdraws each project that passes the test, by its name or the folder of its newest manifest. */
export async function withdrawProjects(
  { clients: { ledger }, engine }: Context,
  withdrawn: Withdrawal,
  test: (name: string, folder: string | undefined) => boolean,
): Promise<Work[]> {
  const names = new Map<string, string>();
  for await (const { scope } of ledger.scan(claims, 'dbt ')) {
    const [, key, name] = SCOPE.exec(scope) ?? [];
    if (key && name) names.set(key, name);
  }
  const staged: Work[] = [];
  for (const [key, name] of names) {
    const header = await readCheckpoint<Header>(ledger, headerKey({ key }));
    if (header && test(name, header.location))
      staged.push(await engine.stage(key, () => withdrawal(ledger, key, withdrawn)));
  }
  return staged;
}

async function withdrawal(ledger: LedgerReader, key: string, withdrawn: Withdrawal): Promise<Findings> {
  const own: StoredClaim[] = [];
  for await (const claim of ledger.scan(claims, `${key}: `)) own.push(claim);
  const keys = [headerKey({ key }), appliedKey({ key }), searchedKey('dbt', key)];
  for await (const node of ledger.scan(checkpoints, nodeKey({ key }, ''))) keys.push(node.key);
  const writes: Write[] = [];
  for await (const problem of ledger.scan(problems, `${ELSEWHERE}${key} `)) writes.push(problems.remove(problem));
  for (const record of await ledger.inGroups(
    records,
    own.flatMap(({ facts }) => facts.map(({ dataset }) => dataset)),
  )) {
    if (record.kind === 'test' && record.definition.platform === 'dbt' && (record.origin ?? key) === key)
      writes.push(records.remove(record));
  }
  const runs = await runsWithdrawn(ledger, { key });
  return {
    records: runs.records,
    claims: own.map(({ scope }) => ({ scope, source: 'dbt', facts: [] })),
    checkpoints: [...keys.map((one) => ({ key: one, state: undefined })), ...(runs.checkpoints ?? [])],
    problems: [],
    writes,
    withdrawn,
  };
}
