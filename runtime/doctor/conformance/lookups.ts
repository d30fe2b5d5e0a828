import { setTimeout as sleep } from 'node:timers/promises';
import { url } from '../../../shared/catalog/api.ts';
import type { Entity } from '../../../shared/catalog/entities.ts';
import { joinFqn } from '../../../shared/catalog/fqn.ts';
import { must, mustHold } from './assertions.ts';
import type { Probe } from './probe.ts';
import { add, column } from './scratch.ts';

const SEARCH_TRIES = 40;
const SEARCH_PAUSE_MS = 500;

export const LOOKUP_PROBES: Probe[] = [
  {
    name: 'search',
    assumes: 'Search soon finds a table by its name in any letter case, and by its location',
    otherwise: "A connector's table may not be recognised, and gets a second entity",
    async run(scratch): Promise<void> {
      const locationPath = `s3://${scratch.name}/Searched`;
      const { id, fullyQualifiedName } = await scratch.table({ name: 'Searched', locationPath });
      const finds = async (field: string, pattern: string): Promise<boolean> =>
        (await scratch.catalog.search('table', field, pattern)).some((hit) => hit.id === id);
      const isIndexed = (): Promise<boolean> => finds('fullyQualifiedName', fullyQualifiedName.toLowerCase());
      for (let tries = 1; !(await isIndexed()); tries++) {
        must(tries < SEARCH_TRIES, `a new table was not found by name in ${(SEARCH_TRIES * SEARCH_PAUSE_MS) / 1000} s`);
        await sleep(SEARCH_PAUSE_MS);
      }
      must(await finds('fullyQualifiedName', `*${scratch.name}.*.search?d`), 'the table is not found by wildcards');
      must(await finds('locationPath', `${locationPath}*`), 'the table is not found by its locationPath');
    },
  },
  {
    name: 'absent',
    assumes: 'A table that does not exist is answered with 404',
    otherwise: 'No new table is created',
    async run({ catalog, schema }): Promise<void> {
      must(!(await catalog.read({ type: 'table', fqn: `${schema}.absent` })), 'it answers with a table');
    },
  },
  {
    name: 'names',
    assumes: 'A name may hold dots, slashes, spaces and any letter, and its letter case counts',
    otherwise: 'Tables that are named by their path cannot be written, or two tables share an entity',
    async run(scratch): Promise<void> {
      for (const name of ['raw/sales v1.2/größe+100%', 'Cased', 'cased']) {
        const table = await scratch.table({ name });
        const fullyQualifiedName = `${scratch.schema}.${joinFqn([name])}`;
        const observed = await scratch.read({ ...table, fullyQualifiedName });
        mustHold(`the table ${name}`, observed, { id: table.id, name, fullyQualifiedName });
      }
    },
  },
  {
    name: 'fields',
    assumes:
      'Column tags and schemaDefinition are read only if asked for, and columns sent back without tags lose them',
    otherwise: 'Nothing: Lakeline always asks for them',
    minor: true,
    async run(scratch): Promise<string | undefined> {
      const columns = [column('a', 'INT', { tags: [scratch.label] })];
      const table = await scratch.table({ columns, schemaDefinition: 'create table fields' });
      const readWith = (fields?: string): Promise<Entity | undefined> =>
        scratch.catalog.named('table', table.fullyQualifiedName, fields);
      const hasTags = (observed?: Entity): boolean => Boolean(observed?.columns?.[0]?.tags?.length);
      const plain = await readWith();
      if (plain?.schemaDefinition) return 'schemaDefinition is read without being asked for';
      if ([plain, await readWith('columns'), await readWith('tags')].some(hasTags))
        return 'Column tags are read without being asked for';
      const patched = await scratch.patch(table, [add('/columns', plain?.columns)]);
      return hasTags(patched) ? 'Columns that are sent back without tags keep them' : undefined;
    },
  },
  {
    name: 'listing',
    assumes: "A schema's tables are listed page by page, the soft-deleted too, and no others",
    otherwise: 'A dropped namespace takes the wrong tables along, or brings them back',
    async run(scratch): Promise<void> {
      const { catalog, database } = scratch;
      const schema = `${database}.listed`;
      await scratch.create('databaseSchema', schema, { name: 'listed', database });
      await scratch.table();
      await scratch.table({ name: 'live' }, schema);
      await catalog.softDelete('table', await scratch.table({ name: 'deleted' }, schema));
      const names: string[] = [];
      for await (const { name } of catalog.tablesIn(schema)) names.push(name);
      mustHold('the listing', { tables: names.sort() }, { tables: ['deleted', 'live'] });

      type Page = { data: Entity[]; paging?: { after?: string } };
      const path = url`/tables?databaseSchema=${schema}&include=all&limit=1`;
      const first = await catalog.get<Page>(path);
      must(first?.paging?.after, 'a full page names no next one');
      const second = await catalog.get<Page>(path + url`&after=${first.paging.after}`);
      const paged = [...first.data, ...(second?.data ?? [])].map(({ name }) => name);
      mustHold('the paged listing', { tables: paged.sort() }, { tables: names });
    },
  },
];
