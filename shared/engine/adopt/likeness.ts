import { splitFqn } from '../../catalog/fqn.ts';

/** Schema and table, also where a feeder named a table for its path. */
function wordsOf(fqn: string): string[] {
  const tail = splitFqn(fqn.toLowerCase()).slice(-2).join('.');
  return tail.replaceAll('.db/', '.').split(/[./]/).slice(-2);
}

export function sameTableName(one: string, other: string): boolean {
  return wordsOf(one).at(-1) === wordsOf(other).at(-1);
}

export function sameSchemaAndName(one: string, other: string): boolean {
  return wordsOf(one).join('.') === wordsOf(other).join('.');
}

/** Feeders put a table that they cannot find into any schema whose name ends alike, or into the default one. */
export function mayBeStubOf(stub: string, table: string): boolean {
  const [schema = ''] = wordsOf(stub);
  return sameTableName(stub, table) && (schema === 'default' || schema.endsWith(wordsOf(table)[0] ?? ''));
}
