// Some producers name datasets that do not exist. Such a name gets edges if the catalog has it, but is never created.

import type { LineageEvent } from '../../../events/openlineage.ts';
import { splitFqn } from '../../../shared/catalog/fqn.ts';
import { parseDataset } from '../../../shared/claims/dataset.ts';
import { groupBy, unique } from '../../../shared/util/collections.ts';
import { integrationOf, isDbtTest, type Seen } from './datasets.ts';

/** They work column lineage out from the text of a query, and take `alias.struct.member` for a table's column. */
const PARSING_PRODUCERS = ['DBT', 'AIRFLOW'];

/** dbt lists ephemeral models as inputs, and sources under their aliases. Its SQL has the true names. */
export function trueInputs(event: LineageEvent): (input: Seen) => boolean {
  const sql = event.job?.facets.sql?.query;
  if (integrationOf(event) !== 'DBT' || isDbtTest(event) || !sql) return () => true;
  let qualified: Map<string, string[]> | undefined;
  return (input) => {
    const table = partsOf(input).at(-1);
    if (table === undefined) return true;
    qualified ??= groupBy(qualifiedNamesIn(sql), lastPart);
    return qualified.get(lastPart(table))?.some((name) => name.endsWith(`.${table}`)) ?? false;
  };
}

function qualifiedNamesIn(sql: string): string[] {
  const plain = sql.toLowerCase().replace(/["`]/g, '');
  return unique(plain.match(/(?<![\w.$-])[\w$-]*\.[\w.$-]*/g) ?? []);
}

function lastPart(name: string): string {
  return name.slice(name.lastIndexOf('.') + 1);
}

/** For a source that only column lineage names. A query's alias does not pass for a schema that the event lists. */
export function trueSources(event: LineageEvent, listed: Seen[]): (source: Seen) => boolean {
  if (!PARSING_PRODUCERS.includes(integrationOf(event) ?? '')) return () => true;
  const schemas = new Set(listed.map((other) => partsOf(other).at(-2)));
  return (source) => {
    const parts = partsOf(source);
    return parts.length === 0 || parts.length > 2 || schemas.has(parts.at(-2));
  };
}

/** A name's parts in lower case. A path has none. */
function partsOf({ identity }: Seen): string[] {
  const parsed = parseDataset(identity.dataset);
  return parsed.kind === 'name' ? splitFqn(parsed.name.toLowerCase()) : [];
}
