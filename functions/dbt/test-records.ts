import { isJsonObject } from '../../events/json.ts';
import type { Problem } from '../../shared/claims/problems.ts';
import type { TestRecord } from '../../shared/claims/record.ts';
import type { Artifacts } from '../../shared/sources/dbt/artifacts.ts';
import { unquoted } from '../../shared/sources/dbt/fields.ts';
import {
  type Entry,
  isRelation,
  type Manifest,
  parentsOf,
  relationsBehind,
} from '../../shared/sources/dbt/manifest.ts';
import { parentMeant } from '../../shared/sources/dbt/plain-jinja.ts';
import { relationOf } from '../../shared/sources/dbt/relation.ts';
import type { Result } from '../../shared/sources/dbt/results.ts';
import { groupBy } from '../../shared/util/collections.ts';
import type { Naming } from './naming.ts';

type Case = Pick<TestRecord, 'name' | 'column' | 'description' | 'parameters'>;
type Outcome = NonNullable<TestRecord['result']>;

/** The catalog has no status for a warning. The test found bad rows, so it is Failed, and its text says `warn`. */
const STATUSES = new Map<string, Outcome['testCaseStatus']>([
  ['pass', 'Success'],
  ['success', 'Success'],
  ['warn', 'Failed'],
  ['fail', 'Failed'],
  ['failure', 'Failed'],
  ['error', 'Failed'],
]);

const THRESHOLDS = ['warn_after', 'error_after'];

/** The tests and freshness checks of one folder, as test cases with their results. */
export function testsIn(
  { manifest, results }: Artifacts,
  naming: Naming,
): { records: TestRecord[]; problems: Problem[] } {
  const ran = groupBy(
    results.filter(({ status }) => status !== undefined),
    ({ id }) => id,
  );
  const records: TestRecord[] = [];
  const problems: Problem[] = [];
  for (const [id, entry] of manifest.entries) {
    const own = ran.get(id) ?? [];
    const isTest = entry.resource_type === 'test';
    const found = isTest ? testCase(entry) : freshnessCase(entry, own.length > 0);
    if (!found) continue;
    const tables = isTest ? testedBy(manifest, entry) : [entry];
    if (tables.length === 0)
      problems.push({ cause: 'refused', message: `${id} tests no table, so it has no test case` });
    const definition = definitionOf(entry, found);
    for (const table of tables) {
      const dataset = naming.datasetOf(relationOf(table));
      const base = { ...found, kind: 'test', dataset, definition, testId: id } as const;
      // A case without a result gets time 0, so that any result outranks it.
      if (own.length === 0) records.push({ ...base, timestamp: 0 });
      for (const result of own) records.push({ ...base, timestamp: result.at, result: outcomeOf(result) });
    }
  }
  const strays = [...ran.keys()].filter((id) => id.startsWith('test.') && !manifest.entries.has(id));
  if (strays.length > 0) {
    const message = `Results for ${strays.length} of the tests, such as ${strays[0]}, wait for a manifest that has them`;
    problems.push({ cause: 'waiting', message });
  }
  return { records, problems };
}

/** A generic test is on the one table that declares it, and a singular test on each that it reads. */
function testedBy(manifest: Manifest, test: Entry): Entry[] {
  const entriesOf = (ids: string[]): Entry[] => ids.flatMap((id) => manifest.entries.get(id) ?? []);
  const [, call = '', args = ''] = /\b(ref|source)\(([^()]*)\)/.exec(String(test.test_metadata?.kwargs.model)) ?? [];
  const own = manifest.entries.get(test.attached_node ?? '') ?? parentMeant(entriesOf(parentsOf(test)), call, args);
  return own ? [own].filter(isRelation) : entriesOf(relationsBehind(manifest, parentsOf(test)));
}

function testCase({ name, description, column_name, test_metadata: generic }: Entry): Case {
  const values = generic?.kwargs.values;
  return {
    name,
    description,
    column: columnIn(column_name ?? generic?.kwargs.column_name),
    parameters: generic ? [{ name: generic.name, value: Array.isArray(values) ? values.join(',') : '' }] : [],
  };
}

/** The cases of a generic test share one definition, named as OpenMetadata's own ingestion names it from 2.0. */
function definitionOf(
  { test_metadata: generic }: Entry,
  { name, column, description }: Case,
): TestRecord['definition'] {
  if (!generic) return { name, description: description ?? `The dbt test ${name}.`, platform: 'dbt' };
  const shared = column === undefined ? `${generic.name}_table` : generic.name;
  return { name: shared, description: `The dbt test ${generic.name}.`, platform: 'dbt' };
}

/** A test case can only be on a top-level column. A test on an expression goes on the table. */
function columnIn(spelling: unknown): string | undefined {
  if (typeof spelling !== 'string') return undefined;
  const name = spelling.trim();
  return unquoted(name) === name ? /^([\p{L}\p{N}_$]+)(\.[\p{L}\p{N}_$]+)*$/u.exec(name)?.[1] : unquoted(name);
}

function freshnessCase({ resource_type, name, freshness }: Entry, hasRun: boolean): Case | undefined {
  const parameters = THRESHOLDS.map((key) => {
    const limit = freshness[key];
    return { name: key, value: isJsonObject(limit) && limit.count != null ? `${limit.count} ${limit.period}` : '' };
  });
  const isChecked = resource_type === 'source' && (hasRun || parameters.some(({ value }) => value !== ''));
  return isChecked ? { name: `${name}_freshness`, parameters } : undefined;
}

function outcomeOf({ id, status = '', message, failures }: Result): Outcome {
  const testCaseStatus = STATUSES.get(status) ?? 'Aborted';
  const passed = testCaseStatus === 'Success';
  return {
    testCaseStatus,
    result: passed ? message : [status, message].filter(Boolean).join(': '),
    testResultValue: [{ name: id, value: passed ? '1' : '0' }],
    failedRows: failures || undefined,
  };
}
