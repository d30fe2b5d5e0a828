import type { LineageEvent } from '../../events/openlineage.ts';
import type { TestRecord } from '../../shared/claims/record.ts';
import type { Seen } from './uses.ts';

export function testsIn(event: LineageEvent, datasets: Seen[]): TestRecord[] {
  // dbt repeats its results on START, which would double them.
  if (event.eventType === 'START') return [];
  return datasets.flatMap(({ identity, facets }) =>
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
}
