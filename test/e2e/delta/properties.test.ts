import { expect, it } from 'vitest';
import { type Lake, ownLake } from '../../support/lake.ts';
import { uniqueName } from '../../support/lakeline.ts';

const TABLE_TYPE = '/metadata/types/name/table?fields=customProperties';

async function defineTextProperty({ catalog: { person } }: Lake, name: string): Promise<void> {
  const [owner, { id }] = await Promise.all([person.get(TABLE_TYPE), person.get('/metadata/types/name/string')]);
  await person.put(`/metadata/types/${owner.id}`, { name, description: 'Theirs', propertyType: { id, type: 'type' } });
}

it('writes a property under the configured name, and leaves out one that is switched off', async () => {
  const name = uniqueName('version');
  const lake = await ownLake({ properties: { deltaVersion: name, deltaFileCount: false } });
  const { table, log } = lake.create();
  log.append(3);
  const { extension } = await table.publish();
  expect(extension).toMatchObject({ [name]: 1, deltaRowCount: 3 });
  expect(extension).not.toHaveProperty('deltaVersion');
  expect(extension).not.toHaveProperty('deltaFileCount');
});

it('leaves no stale value under the old name when a property is renamed', async () => {
  const lake = await ownLake();
  const { table, log } = lake.create();
  await lake.sync();
  const name = uniqueName('version');
  lake.configure({ properties: { deltaVersion: name } });
  log.append();
  await lake.sync();
  const { extension } = await table.entity();
  expect([extension[name], extension.deltaVersion]).toEqual([1, undefined]);
});

it('never retypes a definition: the clash is listed, and the value that a person set stays', async () => {
  const name = uniqueName('version');
  const lake = await ownLake({ properties: { deltaVersion: name } });
  const { person } = lake.catalog;
  await defineTextProperty(lake, name);
  const { table, log } = await lake.published();
  await person.patch(`/tables/${(await table.entity()).id}`, [{ op: 'add', path: `/extension/${name}`, value: 'v2' }]);
  log.append(3);

  expect((await table.publish()).extension).toMatchObject({ [name]: 'v2', deltaRowCount: 3 });
  const { customProperties } = await person.get(TABLE_TYPE);
  expect(customProperties.find((defined) => defined.name === name).propertyType.name).toBe('string');
  expect(await lake.problemsAbout(name)).toMatchObject([{ cause: 'clash', fix: expect.stringContaining('config') }]);
});
