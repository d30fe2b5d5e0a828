import { setTimeout as sleep } from 'node:timers/promises';
import type { Operation } from 'fast-json-patch';
import { isPartOf } from '../../../shared/util/collections.ts';
import { isRefused, must, mustHold } from './assertions.ts';
import { NotTried, type Probe } from './probe.ts';
import { add, column } from './scratch.ts';

const READS_FOR_REPLICAS = 6;

const setting = (fields: object): Operation[] => Object.entries(fields).map(([name, value]) => add(`/${name}`, value));

export const PATCH_PROBES: Probe[] = [
  {
    name: 'stale-patch',
    assumes: 'A patch that tests updatedAt is refused once somebody else has written',
    otherwise: "Lakeline can overwrite a person's edit that it has not seen",
    async run(scratch): Promise<void> {
      const stale = await scratch.read(await scratch.table());
      // `updatedAt` is in milliseconds, so wait for the next write to get a different one.
      await sleep(2);
      await scratch.patch(stale, [add('/columns/0/description', 'Theirs')]);
      const operations: Operation[] = [
        { op: 'test', path: '/updatedAt', value: stale.updatedAt },
        add('/columns', [column('c')]),
      ];
      must(
        await isRefused(scratch.catalog.patch('table', stale, operations, false), 400, 409, 412, 500),
        'it was accepted',
      );
      mustHold('the table', await scratch.read(stale), { columns: [{ description: 'Theirs' }, { name: 'b' }] });
    },
  },
  {
    name: 'structure',
    assumes: "A patch stores columns, location and table type, and leaves the table's other fields alone",
    otherwise: 'Schema changes do not arrive, or they erase what people wrote',
    async run(scratch): Promise<void> {
      const curated = { description: 'Kept', tags: [scratch.label] };
      const table = await scratch.table({ ...curated, columns: [column('a', 'INT', curated), column('b')] });
      const columns = [column('a', 'INT', curated), column('c', 'STRING')];
      const fields = { columns, locationPath: `s3://${scratch.name}/moved`, tableType: 'External' };
      mustHold('the table', await scratch.patch(table, setting(fields)), { ...fields, ...curated });
    },
  },
  {
    name: 'if-match',
    assumes: 'With If-Match, a patch stores description, display name and tags, but no columns',
    otherwise: 'Descriptions, tags and custom properties are not updated',
    async run(scratch): Promise<string | undefined> {
      const fields = { description: 'Text', displayName: 'Shown', tags: [scratch.label] };
      const table = await scratch.patch(await scratch.table(), setting(fields), { ifMatch: true });
      mustHold('the table', table, fields);
      const structure = [add('/columns/-', column('c')), add('/locationPath', `s3://${scratch.name}/matched`)];
      const { columns, locationPath } = await scratch.patch(table, structure, { ifMatch: true });
      if (columns?.length === 3) return 'A patch with If-Match stores columns too';
      return locationPath && 'A patch with If-Match stores the location too';
    },
  },
  {
    name: 'definition',
    assumes: 'A patch erases schemaDefinition, unless it adds it back',
    otherwise: "Lakeline's patches erase the SQL of views",
    async run(scratch): Promise<string | undefined> {
      const schemaDefinition = 'create view v as select 1';
      const table = await scratch.table({ schemaDefinition });
      for (const ifMatch of [true, false]) {
        const operations = setting({ description: `With If-Match: ${ifMatch}`, schemaDefinition });
        mustHold('the table', await scratch.patch(table, operations, { ifMatch }), { schemaDefinition });
      }
      const observed = await scratch.patch(table, [add('/description', 'Alone')]);
      return observed.schemaDefinition && 'A patch leaves schemaDefinition alone';
    },
  },
  {
    name: 'untracked',
    assumes: 'Column order, partitions and the dbt model are stored only together with another change',
    otherwise: 'Column order, partitions and dbt models go stale, and are patched again at every event',
    async run(scratch): Promise<string | undefined> {
      const fields = {
        columns: [column('b'), column('a')],
        tablePartition: { columns: [{ columnName: 'a', intervalType: 'COLUMN-VALUE' }] },
        dataModel: { modelType: 'DBT', sql: 'select 1', columns: [] },
      };
      const tracked = scratch.counter ? { extension: { [scratch.counter]: 1 } } : { description: 'Tracked' };
      mustHold('the table', await scratch.patch(await scratch.table(), setting({ ...fields, ...tracked })), fields);
      const alone = await scratch.patch(await scratch.table(), setting(fields));
      if (isPartOf(fields, alone)) return 'Column order, partitions and the dbt model are stored on their own';
      const stored = Object.entries(fields).find(([field, value]) => isPartOf({ [field]: value }, alone));
      return stored && `A change of ${stored[0]} is stored on its own`;
    },
  },
  {
    name: 'retype',
    assumes: 'A retyped column loses its tags unless they are sent again, and other columns keep theirs',
    otherwise: "A change of type loses people's tags, such as those for PII",
    async run(scratch): Promise<string | undefined> {
      const curated = { description: 'Kept', tags: [scratch.label] };
      const table = await scratch.table({ columns: [column('a', 'INT', curated), column('b', 'INT', curated)] });
      const retyped = await scratch.patch(table, [
        add('/columns', [column('a', 'INT', curated), column('b', 'BIGINT')]),
      ]);
      mustHold('the other column', retyped.columns?.[0], curated);
      const columns = [column('a', 'INT', curated), column('b', 'BIGINT', curated)];
      if (retyped.columns?.[1]?.tags?.length) return 'A retyped column keeps its tags';
      mustHold('the mended table', await scratch.patch(table, [add('/columns', columns)]), { columns });
      return undefined;
    },
  },
  {
    name: 'custom-properties',
    assumes: "A custom property's value is stored and patched, and every replica of the server shows it",
    otherwise: 'Versions, sizes and row counts are missing or stale. If replicas differ, restart them',
    async run(scratch): Promise<void> {
      const { counter } = scratch;
      if (!counter)
        throw new NotTried("it needs one of Lakeline's custom properties. Run it again after bootstrap or a sync");
      const table = await scratch.table({ extension: { [counter]: 1 } });
      await scratch.patch(table, [add(`/extension/${counter}`, 2)], { ifMatch: true });
      for (let read = 0; read < READS_FOR_REPLICAS; read++) {
        mustHold('the table', await scratch.read(table), { extension: { [counter]: 2 } });
      }
    },
  },
];
