import type { LineageEvent } from '../../../events/openlineage.ts';
import { seriesOf, type TestRecord } from '../../../shared/claims/record.ts';
import { groupBy, uniqueBy } from '../../../shared/util/collections.ts';
import { integrationOf, type Seen } from './datasets.ts';

export function testsIn(event: LineageEvent, datasets: Seen[]): TestRecord[] {
  // dbt repeats its results on START, which would double them.
  if (event.eventType === 'START' && integrationOf(event) === 'DBT') return [];
  const asserted = datasets.filter(({ facets }) => facets.dataQualityAssertions);
  const tests = uniqueBy(asserted, ({ identity }) => identity.dataset).flatMap(({ identity, facets }): TestRecord[] =>
    (facets.dataQualityAssertions?.assertions ?? []).map(({ assertion, success, column, name, severity, ...found }) => {
      const values = Object.entries(found).flatMap(([label, value]) =>
        value === undefined ? [] : [{ name: label, value }],
      );
      const verdict = `${assertion} ${success ? 'passed' : 'failed'}${!success && severity ? ` (${severity})` : ''}`;
      return {
        kind: 'test',
        dataset: identity.dataset,
        timestamp: Date.parse(event.eventTime),
        name: name || assertion,
        column: column || undefined,
        definition: {
          name: `openlineage_${column ? 'column' : 'table'}_${assertion}`,
          description: `The assertion ${assertion}, as a producer of OpenLineage events reports it.`,
          platform: 'Other',
        },
        result: {
          testCaseStatus: success ? 'Success' : 'Failed',
          result: [verdict, ...values.map((one) => `${one.name} ${one.value}`)].join(', '),
          testResultValue: values,
        },
      };
    }),
  );
  // Number assertions of the same name, or they would share a test case, where a pass could hide a failure.
  const namesakes = groupBy(tests, (test) => `${test.dataset} ${seriesOf(test)}`);
  return [...namesakes.values()].flatMap((same) =>
    same.map((test, index) => (index === 0 ? test : { ...test, name: `${test.name}_${index + 1}` })),
  );
}
