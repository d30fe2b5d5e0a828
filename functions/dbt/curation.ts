import { isJsonObject } from '../../events/json.ts';
import type { ColumnPath, Fact, TagChoice } from '../../shared/claims/claim.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import type { Problem } from '../../shared/claims/problems.ts';
import type { Documented } from '../../shared/sources/dbt/documented.ts';
import { unquoted } from '../../shared/sources/dbt/fields.ts';
import { sameName } from '../../shared/sql/tree.ts';
import type { Known } from './known.ts';
import type { Options } from './project.ts';

export interface Curation {
  facts: Fact[];
  problems: Problem[];
}

/** Descriptions, tags, owners and the `meta.openmetadata` keys. A key of the wrong type is reported and skipped. */
export function curationOf(
  { node, sighting }: Known,
  about: { dataset: Dataset; at: number },
  options: Options,
  warehouseOwner: string | undefined,
): Curation {
  const facts: Fact[] = [];
  const problems: Problem[] = [];
  // A source is somebody else's table, so its values are never overwritten.
  const overwrite = (isAsked: boolean): true | undefined => (isAsked && node.kind !== 'source') || undefined;
  const refuse = (key: string, expected: string): void => {
    problems.push({ cause: 'invalid', message: `${key} of ${node.id} is not ${expected}, and was left out` });
  };
  const namesIn = (value: unknown, key: string): string[] => {
    const names: unknown[] = [value ?? []].flat();
    if (names.some((name) => typeof name !== 'string')) refuse(key, 'a name or a list of names');
    return names.flatMap((name) => (typeof name === 'string' && name.trim()) || []);
  };
  const mapIn = (value: unknown, key: string): Record<string, unknown> => {
    if (value != null && !isJsonObject(value)) refuse(key, 'a mapping');
    return isJsonObject(value) ? value : {};
  };
  const label = ({ description, tags, meta }: Documented, column?: ColumnPath): Record<string, unknown> => {
    const key = `${column ? `columns.${column.join('.')}.` : ''}meta.openmetadata`;
    const own = mapIn(meta.openmetadata, key);
    const named = [...namesIn(own.tags, `${key}.tags`), ...namesIn(own.glossary, `${key}.glossary`)];
    const choices: TagChoice[] = [
      ...tags.map((name) => ({ existing: [name], otherwise: { classification: options.classification, name } })),
      ...named.map((name) => ({ existing: [name] })),
    ];
    facts.push(...choices.map((tag): Fact => ({ ...about, kind: 'tag', column, tag })));
    if (description) {
      const forced = overwrite(options.overwritesDescriptions);
      facts.push({ ...about, kind: 'description', column, text: description, overwrite: forced });
    }
    return own;
  };

  const own = label(node);
  for (const column of node.columns) label(column, pathOf(column.name, sighting?.columns));
  // The warehouse's comments are often dbt's own descriptions of an earlier run, so they only fill gaps.
  if (!node.description && sighting?.comment) facts.push({ ...about, kind: 'description', text: sighting.comment });
  for (const { name, comment } of sighting?.columns ?? []) {
    const isDescribed = node.columns.some((column) => column.description && sameName(column.name, name));
    if (comment && !isDescribed) facts.push({ ...about, kind: 'description', column: [name], text: comment });
  }

  const owners = own.owner ? namesIn(own.owner, 'meta.openmetadata.owner') : namesIn(node.meta.owner, 'meta.owner');
  if (owners.length > 0) {
    facts.push({ ...about, kind: 'owners', names: owners, overwrite: overwrite(options.overwritesOwners) });
  } else if (node.groupOwner) {
    const { name, emails } = node.groupOwner;
    // A name may be a team's, or only how a person is called. An address is exact.
    const spellings = name === undefined ? emails : [`team:${name}`, ...emails, name];
    const names = [name ?? emails[0] ?? ''];
    facts.push({ ...about, kind: 'owners', names, spellings, overwrite: overwrite(options.overwritesOwners) });
  } else if (warehouseOwner) facts.push({ ...about, kind: 'owners', names: [warehouseOwner] });
  const [tier] = namesIn(own.tier, 'meta.openmetadata.tier');
  if (tier) facts.push({ ...about, kind: 'tag', tag: { existing: [tier.includes('.') ? tier : `Tier.${tier}`] } });
  const [domain] = namesIn(own.domain, 'meta.openmetadata.domain');
  if (domain) facts.push({ ...about, kind: 'domain', name: domain });
  const values = mapIn(own.customProperties, 'meta.openmetadata.customProperties');
  if (Object.keys(values).length > 0) facts.push({ ...about, kind: 'extension', values });
  return { facts, problems };
}

/** `address.city` is a struct's field, unless a column has that very name. */
function pathOf(name: string, columns: { name: string }[] = []): ColumnPath {
  return columns.some((column) => sameName(column.name, name)) ? [name] : name.split('.').map(unquoted);
}
