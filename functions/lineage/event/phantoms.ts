// Some producers name datasets that do not exist. Such a name gets edges if the catalog has it, but is never created.

import type { LineageEvent } from '../../../events/openlineage.ts';
import { splitFqn } from '../../../shared/catalog/fqn.ts';
import { parseDataset } from '../../../shared/claims/dataset.ts';
import { groupBy, unique } from '../../../shared/util/collections.ts';
import { integrationOf, isDbtTest, type Seen } from './datasets.ts';

/** These producers parse column lineage from query text, and mistake `alias.struct.member` for a table's column. */
const PARSING_PRODUCERS = ['DBT', 'AIRFLOW'];

/** Tests whether an input exists. dbt also lists ephemeral models and source aliases; its SQL has the real names. */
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

/**
 * Tests whether a source that only column lineage names exists. A two-part name must be in a schema that the event
 * lists, or its first part may be a query's alias.
 */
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
