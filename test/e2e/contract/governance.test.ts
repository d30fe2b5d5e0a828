import { describe, expect, it } from 'vitest';
import { add, column, label, openFixture, tagNames, unique } from './fixture.ts';

const { bot, person, newTable, registerProperty } = await openFixture();

async function newUser() {
  const name = unique('user');
  return { id: (await person.post('/users', { name, email: `${name}@example.com` })).id, type: 'user' };
}

async function newTeam(teamType: string) {
  return { id: (await person.post('/teams', { name: unique('team'), teamType })).id, type: 'team' };
}

async function newDomain() {
  const { id, name } = await bot.post('/domains', { name: unique('d'), description: 'Text', domainType: 'Aggregate' });
  return { id, name, type: 'domain' };
}

describe('custom properties', () => {
  it.each([
    ['string', undefined, 'text', 1],
    ['integer', undefined, 2 ** 40, 1.5],
    ['number', undefined, 1.5, '1.5'],
    ['timestamp', undefined, 1_700_000_000_000, '2023-11-14'],
    ['enum', { values: ['a', 'b'], multiSelect: false }, ['a'], 'a'],
    ['date-cp', 'yyyy-MM-dd', '2024-02-29', '29.02.2024'],
  ])('checks a value of type %s', async (type, config, good, bad) => {
    const name = await registerProperty(unique('p'), type, config);
    const { path, read } = await newTable({ extension: { [name]: good } });

    expect((await bot.send('PATCH', path, [add(`/extension/${name}`, bad)])).status).toBe(400);
    expect((await bot.send('PATCH', path, [add(`/extension/${name}`, null)])).status).toBe(400);
    expect((await read()).extension).toEqual({ [name]: good });
  });

  it('refuses a property that is not registered', async () => {
    const { path } = await newTable();
    await expect(bot.patch(path, [add('/extension', { missing: 1 })])).rejects.toThrow(/400: Unknown custom field/);
  });

  it('stores the choices of an enum sorted', async () => {
    const name = await registerProperty(unique('p'), 'enum', { values: ['a', 'b'], multiSelect: true });
    const { read } = await newTable({ extension: { [name]: ['b', 'a'] } });
    expect((await read()).extension[name]).toEqual(['a', 'b']);
  });

  it('deletes every value when a property is registered with another type', async () => {
    const name = await registerProperty(unique('p'), 'string');
    const { read } = await newTable({ extension: { [name]: '7' } });
    await registerProperty(name, 'string');
    expect((await read()).extension).toEqual({ [name]: '7' });

    await registerProperty(name, 'integer');
    expect((await read()).extension ?? {}).toEqual({});
  });
});

describe('owners and domains', () => {
  it('takes users or one team of type Group as owners', async () => {
    const { path } = await newTable();
    const statusOf = async (owners: unknown[]) => (await bot.send('PATCH', path, [add('/owners', owners)])).status;

    expect(await statusOf([await newUser(), await newUser()])).toBe(200);
    expect(await statusOf([await newTeam('Group')])).toBe(200);
    expect(await statusOf([await newTeam('Group'), await newUser()])).toBe(400);
    expect(await statusOf([await newTeam('Department')])).toBe(400);
  });

  it('inherits owners, and makes them explicit when the list is added to', async () => {
    const table = await bot.createTable([unique('owned'), 'default', 'db', 't'], [column('id')]);
    const [steward, author] = [await newUser(), await newUser()];
    const owners = async () => (await bot.table(table.fullyQualifiedName)).owners;
    await person.patch(`/databases/${table.database.id}`, [add('/owners', [steward])]);
    await bot.patch(`/tables/${table.id}`, [add('/description', 'Text')]);
    expect(await owners()).toMatchObject([{ id: steward.id, inherited: true }]);

    await bot.patch(`/tables/${table.id}`, [add('/owners/-', author)]);
    expect((await owners()).map(({ inherited = false }) => inherited)).toEqual([false, false]);
  });

  it('allows one domain, and only its data products', async () => {
    const [sales, finance] = [await newDomain(), await newDomain()];
    const product = await bot.post('/dataProducts', { name: unique('p'), description: 'Text', domains: [sales.name] });
    const join = add('/dataProducts', [{ id: product.id, type: 'dataProduct' }]);
    const { path } = await newTable();
    const statusOf = async (operations: unknown[]) => (await bot.send('PATCH', path, operations)).status;

    expect(await statusOf([add('/domains', [sales, finance])])).toBe(400);
    expect(await statusOf([add('/domains', [finance]), join])).toBe(400);
    expect(await statusOf([add('/domains', [sales]), join])).toBe(200);
  });

  it('adds assets to a data product by its name, if they are in its domain', async () => {
    const domain = await newDomain();
    const { name } = await bot.post('/dataProducts', {
      name: unique('p'),
      description: 'Text',
      domains: [domain.name],
    });
    const table = await newTable();
    const request = { assets: [{ id: table.id, type: 'table' }] };
    expect((await bot.send('PUT', `/dataProducts/${name}/assets/add`, request)).status).toBe(400);

    await bot.put(`/domains/${domain.name}/assets/add`, request);
    expect(await bot.put(`/dataProducts/${name}/assets/add`, request)).toMatchObject({ status: 'success' });
    expect(await table.read()).toMatchObject({ domains: [{ id: domain.id }], dataProducts: [{ name }] });

    await bot.put(`/dataProducts/${name}/assets/remove`, request);
    expect((await table.read()).dataProducts).toEqual([]);
  });
});

describe('tags and terms', () => {
  it('labels a table with tags and glossary terms that exist, and says who applied them', async () => {
    const name = unique('Set');
    await bot.put('/classifications', { name, description: 'Text' });
    await bot.put('/glossaries', { name: `${name}Terms`, description: 'Text' });
    for (const tag of ['A', 'B']) await bot.put('/tags', { classification: name, name: tag, description: 'Text' });
    await bot.put('/glossaryTerms', { glossary: `${name}Terms`, name: 'Order', description: 'Text' });
    const tags = [label(`${name}.A`), label(`${name}.B`), { ...label(`${name}Terms.Order`), source: 'Glossary' }];
    const table = await (await newTable({ tags })).read();

    expect(tagNames(table)).toEqual(tags.map(({ tagFQN }) => tagFQN));
    expect(table.tags[0].appliedBy).toBe('ingestion-bot');
  });

  it('takes a deleted tag off everything that had it', async () => {
    const name = unique('Set');
    await bot.put('/classifications', { name, description: 'Text' });
    const tag = await bot.put('/tags', { classification: name, name: 'A', description: 'Text' });
    const { path, read } = await newTable({ tags: [label(`${name}.A`)] });
    await person.delete(`/tags/${tag.id}?hardDelete=true`);
    await bot.patch(path, [add('/description', 'Still editable')]);
    expect(tagNames(await read())).toEqual([]);
  });
});
