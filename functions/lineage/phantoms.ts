// Some producers name datasets that do not exist. Such a name gets edges if the catalog has it, but is never created.
import type { LineageEvent } from '../../events/openlineage.ts';
import { splitFqn } from '../../shared/catalog/fqn.ts';
import { parseDataset } from '../../shared/claims/dataset.ts';
import { integrationOf, isDbtTest, type Seen } from './event-datasets.ts';

/** They work column lineage out from the text of a query, and take `alias.struct.member` for a table's column. */
const PARSING_PRODUCERS = ['DBT', 'AIRFLOW'];

/** dbt lists ephemeral models as inputs, and sources under their aliases. Its SQL has the true names. */
export function isTrueInput(event: LineageEvent, input: Seen): boolean {
  const sql = event.job?.facets.sql?.query;
  const table = partsOf(input).at(-1);
  if (integrationOf(event) !== 'DBT' || isDbtTest(event) || !sql || table === undefined) return true;
  return sql
    .toLowerCase()
    .replace(/["`]/g, '')
    .split(/[^\w.$-]+/)
    .some((word) => word.endsWith(`.${table}`));
}

/** For a source that only column lineage names. A query's alias does not pass for a schema that the event lists. */
export function isTrueSource(event: LineageEvent, source: Seen, listed: Seen[]): boolean {
  const parts = partsOf(source);
  if (!PARSING_PRODUCERS.includes(integrationOf(event) ?? '') || parts.length === 0 || parts.length > 2) return true;
  return listed.some((other) => partsOf(other).at(-2) === parts.at(-2));
}

/** A name's parts in lower case. A path has none. */
function partsOf({ identity }: Seen): string[] {
  const parsed = parseDataset(identity.dataset);
  return parsed.kind === 'name' ? splitFqn(parsed.name.toLowerCase()) : [];
}
