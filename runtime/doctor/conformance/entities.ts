import { randomUUID } from 'node:crypto';
import { url } from '../../../shared/catalog/api.ts';
import { isRefused, must, mustHold } from './assertions.ts';
import type { Probe } from './probe.ts';
import { add, column } from './scratch.ts';

export const ENTITY_PROBES: Probe[] = [
  {
    name: 'create',
    assumes: "POST stores a table's columns, nested types, partitions, location, definition and tags",
    otherwise: 'New tables lack part of what their source says, and are patched again at every event',
    async run(scratch): Promise<void> {
      const tags = [scratch.label];
      const fields = {
        columns: [
          column('day', 'DATE', { description: 'A day', tags }),
          column('price', 'DECIMAL', { precision: 38, scale: 9 }),
          column('items', 'ARRAY', { arrayDataType: 'STRUCT', children: [column('sku', 'STRING')] }),
        ],
        tablePartition: { columns: [{ columnName: 'day', intervalType: 'COLUMN-VALUE' }] },
        locationPath: `s3://${scratch.name}/created`,
        schemaDefinition: 'create table created',
        tags,
      };
      mustHold('the table', await scratch.read(await scratch.table(fields)), fields);
    },
  },
  {
    name: 'create-twice',
    assumes: 'POST of a name that exists is refused with 409, and changes nothing',
    otherwise: 'Lakeline may overwrite a table that somebody made a moment before',
    async run(scratch): Promise<void> {
      const first = await scratch.table({ description: 'First' });
      must(await isRefused(scratch.table({ name: first.name, description: 'Second' }), 409), 'it was accepted');
      mustHold('the table', await scratch.read(first), { id: first.id, description: 'First' });
      await scratch.catalog.softDelete('table', first);
      must(await isRefused(scratch.table({ name: first.name }), 409), 'it was accepted for a soft-deleted table');
    },
  },
  {
    name: 'unknown-reference',
    assumes: 'POST of a table whose schema, tag, domain or owner does not exist is refused with 404',
    otherwise: 'A table may refer to something that has just been deleted',
    minor: true,
    async run(scratch): Promise<void> {
      const attempts = {
        schema: (): Promise<unknown> => scratch.table({}, `${scratch.database}.absent`),
        tag: (): Promise<unknown> => scratch.table({ tags: [{ ...scratch.label, tagFQN: `${scratch.name}.Absent` }] }),
        domain: (): Promise<unknown> => scratch.table({ domains: [scratch.name] }),
        owner: (): Promise<unknown> => scratch.table({ owners: [{ id: randomUUID(), type: 'user' }] }),
      };
      for (const [what, attempt] of Object.entries(attempts))
        must(await isRefused(attempt(), 404), `an unknown ${what} was accepted`);
    },
  },
  {
    name: 'text',
    assumes: 'The reply to a write shows a description as it is stored',
    otherwise: "Lakeline takes its own descriptions for a person's, and never updates them",
    async run(scratch): Promise<void> {
      const description = "It's `array<string>` & more";
      const created = await scratch.table({ description });
      const observed = await scratch.read(created);
      mustHold('the new table', observed, { description: created.description });
      const patched = await scratch.catalog.patch('table', observed, [add('/description', `${description}!`)], true);
      mustHold('the patched table', await scratch.read(created), { description: patched.description });
    },
  },
  {
    name: 'put',
    assumes: 'PUT replaces a whole entity, which is why Lakeline only patches',
    otherwise: 'Nothing: Lakeline never sends it',
    minor: true,
    async run(scratch): Promise<string | undefined> {
      const table = await scratch.table({ locationPath: `s3://${scratch.name}/put` });
      const body = { name: table.name, databaseSchema: scratch.schema, columns: [column('a'), column('b')] };
      await scratch.catalog.write({ method: 'PUT', path: '/tables', body });
      return (await scratch.read(table)).locationPath && 'PUT keeps a field that it omits';
    },
  },
  {
    name: 'soft-delete',
    assumes: 'A soft-deleted table can still be read, and is restored with its id, description and tags',
    otherwise: 'What people wrote on a table is lost when it is dropped and made again',
    async run(scratch): Promise<void> {
      const curated = { description: 'Kept', tags: [scratch.label] };
      const table = await scratch.table(curated);
      await scratch.catalog.softDelete('table', table);
      mustHold('the deleted table', await scratch.read(table), { deleted: true });
      await scratch.catalog.restore('table', table);
      mustHold('the restored table', await scratch.read(table), { id: table.id, deleted: false, ...curated });
    },
  },
  {
    name: 'schema-restore',
    assumes: 'A schema is soft-deleted with its tables, and restored with all of them, even those deleted before',
    otherwise: 'Tables of a dropped namespace stay listed, or do not return with it',
    async run(scratch): Promise<string | undefined> {
      const { catalog, database } = scratch;
      const fqn = `${database}.restored`;
      const schema = await scratch.create('databaseSchema', fqn, { name: 'restored', database });
      const [live, dropped] = [await scratch.table({}, fqn), await scratch.table({}, fqn)];
      await catalog.softDelete('table', dropped);
      await catalog.softDelete('databaseSchema', schema);
      mustHold("the deleted schema's table", await scratch.read(live), { deleted: true });
      await catalog.restore('databaseSchema', schema);
      mustHold("the restored schema's table", await scratch.read(live), { deleted: false });
      return (await scratch.read(dropped)).deleted ? 'A table that was deleted before its schema stays so' : undefined;
    },
  },
  {
    name: 'deleted-parent',
    assumes: 'A table can be created in a soft-deleted schema, and is not deleted itself',
    otherwise: 'The events of a new table are parked until somebody restores its schema',
    minor: true,
    async run(scratch): Promise<void> {
      const { catalog, database } = scratch;
      const fqn = `${database}.deleted`;
      const schema = await scratch.create('databaseSchema', fqn, { name: 'deleted', database });
      await catalog.softDelete('databaseSchema', schema);
      const observed = await scratch.read(await scratch.table({}, fqn));
      mustHold('the table', observed, { deleted: false, databaseSchema: { id: schema.id } });
    },
  },
  {
    name: 'deleted-patch',
    assumes: 'A soft-deleted table is 404 to a patch, and to a read that does not ask for deleted ones',
    otherwise: 'A table that somebody has just deleted may be changed once more',
    minor: true,
    async run(scratch): Promise<void> {
      const { catalog } = scratch;
      const table = await scratch.table();
      await catalog.softDelete('table', table);
      must(!(await catalog.get(url`/tables/${table.id}`)), 'a plain read shows it');
      must(
        await isRefused(catalog.patch('table', table, [add('/description', 'Text')], false), 404),
        'it took a patch',
      );
    },
  },
  {
    name: 'containers',
    assumes: 'A container is named under its parent, and stores its path and its columns',
    otherwise: 'Files that are no table are missing from lineage, or lack their columns',
    async run(scratch): Promise<void> {
      const { name: service } = scratch;
      const { id } = await scratch.create('container', `${service}.lake`, { name: 'lake', service });
      const fullyQualifiedName = `${service}.lake.raw`;
      const fullPath = `s3://${service}/raw`;
      const body = {
        name: 'raw',
        service,
        parent: { id, type: 'container' },
        fullPath,
        dataModel: { columns: [column('a')] },
      };
      const files = await scratch.create('container', fullyQualifiedName, body);
      const dataModel = { columns: [column('a'), column('b')] };
      const observed = await scratch.patch(files, [add('/dataModel', dataModel)], { type: 'container' });
      mustHold('the container', observed, { fullyQualifiedName, fullPath, dataModel });
    },
  },
];
