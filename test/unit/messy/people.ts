// The users, data products and custom property that people put on tables.
export const add = (path: string, value: unknown) => ({ op: 'add', path, value });

export async function people({ person, sandbox }, fqn: (name: string) => string) {
  const [table, text] = await Promise.all(
    ['table', 'string'].map((name) => person.get(`/metadata/types/name/${name}`)),
  );
  const propertyType = { id: text.id, type: 'type' };
  await person.put(`/metadata/types/${table.id}`, { name: 'steward', description: 'Steward', propertyType });
  const known = new Map();
  async function create(type: string, name: string, body: object): Promise<void> {
    known.set(name, { type, id: (await person.post(`/${type}s`, { name, description: name, ...body })).id });
  }
  for (const name of ['ann', 'bo', 'cy']) await create('user', name, { email: `${name}@example.com` });
  await create('domain', 'sales', { domainType: 'Aggregate' });
  for (const name of ['p', 'q']) await create('dataProduct', name, { domains: ['sales'] });
  const refs = (...names: string[]) => names.map((name) => known.get(name));
  return {
    refs,
    governed: [add('/owners', refs('ann', 'bo')), add('/domains', refs('sales')), add('/dataProducts', refs('p'))],
    async edit(name: string, ...operations: object[]): Promise<void> {
      sandbox.advanceClock(10);
      await person.patch(`/tables/${(await person.table(fqn(name))).id}`, operations);
    },
    async shown(name: string) {
      const { columns, extension, deleted, description: comment, ...table } = await person.table(fqn(name));
      if (deleted) return {};
      const [owners, domains, products] = [table.owners, table.domains, table.dataProducts].map((list = []) =>
        list.map((one) => one.name).sort(),
      );
      const [{ description: text, tags }] = columns;
      return { comment, text, tags: tags.length, steward: extension?.steward, owners, domains, products };
    },
  };
}
