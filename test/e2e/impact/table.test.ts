import { beforeAll, expect, it } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { dashboardOn, drawEdge, newTeam, textColumns } from '../../support/consumers.ts';
import { field, struct } from '../../support/delta-log.ts';
import { sharedLake } from '../../support/lake.ts';
import { uniqueName } from '../../support/lakeline.ts';

const lake = await sharedLake();
const { person } = lake.catalog;
const name = uniqueName('orders');
const address = struct(field('city', 'string'), field('zip', 'string'));
const { table } = await lake.published(
  { fields: [field('id'), field('amount'), field('unused'), field('address', address)] },
  lake.place(name),
);
const mart = uniqueName('mart');
const ODD = '`@all` <b [x](y)';
const [left, right, joined, odd] = ['left', 'right', 'joined', ODD].map((one) => `${mart}.default.gold.${one}`) as [
  string,
  string,
  string,
  string,
];
const team = await newTeam(person);
let dashboard: string;

// orders -> left and right -> joined -> a dashboard; joined -> left closes a cycle.
beforeAll(async () => {
  for (const fqn of [left, right, joined, odd])
    await person.createTable(fqn.split('.'), textColumns('a', 'b', 'c'), fqn === joined ? { owners: team.owners } : {});
  await drawEdge(person, table.fqn, left, 'amount>a', 'address.city>c');
  await drawEdge(person, table.fqn, right, 'amount>a', 'address>c');
  await drawEdge(person, table.fqn, odd, 'id>a');
  await drawEdge(person, left, joined, 'a>a');
  await drawEdge(person, right, joined, 'a>a');
  await drawEdge(person, joined, left, 'a>b');
  dashboard = await dashboardOn(person, joined, { owners: team.owners });
});

const ask = async (asked: string): Promise<Json> =>
  (await (await lake.server()).post('/functions/impact', { table: asked })).json();
const brief = async (asked: string): Promise<string[]> =>
  (await ask(asked)).impact.downstream.map(
    ({ fqn, certain, columns }: Json) =>
      `${fqn}${certain ? '' : '?'} ${columns.map((one: Json) => one.name + (one.certain ? '' : '?'))}`,
  );

it('follows a column through a diamond and a cycle, to a dashboard that it may feed, and writes nothing', async () => {
  await lake.server();
  lake.catalog.proxy.clear();
  const { code, stdout } = await lake.run(['impact', `${name}.amount`]);
  expect(stdout.split('\n')).toEqual([
    `${table.fqn}.amount (no owner)`,
    '',
    'Downstream: 3 tables, 1 dashboard (1 only possibly)',
    `  table ${left} (no owner)`,
    '    columns: a, b',
    `  table ${right} (no owner)`,
    '    columns: a',
    `  table ${joined} (team ${team.name})`,
    '    columns: a',
    `  possibly dashboard ${dashboard} (team ${team.name})`,
    `    no column mappings on the edge from ${joined}`,
    '',
  ]);
  expect([code, lake.catalog.proxy.writes()]).toEqual([0, []]);
});

it('lists all that a whole table feeds, and nothing for an unused column', async () => {
  expect(await brief(table.fqn)).toEqual([`${odd} a`, `${left} a,b,c`, `${right} a,c`, `${joined} a`, `${dashboard} `]);
  expect(await brief(`${table.fqn}.unused`)).toEqual([]);
});

it("counts a struct's fields as certain, and a mapping of the struct as possible for one field", async () => {
  expect(await brief(`${table.fqn}.address`)).toEqual([`${left} c`, `${right} c`]);
  expect(await brief(`${table.fqn}.address.city`)).toEqual([`${left} c`, `${right}? c?`]);
  expect(await brief(`${table.fqn}.address.zip`)).toEqual([`${right}? c?`]);
});

it('takes short names in any letter case, and locations', async () => {
  const tables = [
    name,
    `SALES.${name}`,
    `default.sales.${name}`,
    `${lake.services.hive}.sales.${name}`,
    table.fqn.toUpperCase(),
    table.location,
    table.location.replace('s3:', 's3a:'),
  ];
  for (const asked of tables) {
    expect((await ask(asked)).impact, asked).toMatchObject({ table: table.fqn });
    expect((await ask(`${asked}.Address.CITY`)).impact, asked).toMatchObject({ column: 'address.city' });
  }
  expect((await ask(`${table.location}/_delta_log/`)).impact.table).toBe(table.fqn);
});

it('names the nearest table or column, and never picks among namesakes', async () => {
  expect((await ask(`sales.${name}x.amount`)).error).toContain(`Did you mean ${table.fqn}?`);
  expect((await ask(`${name}.amont`)).error).toBe(`${table.fqn} has no column amont. Did you mean amount?`);
  expect((await ask(`${lake.root}/nowhere`)).error).toContain('no table at');
  const twin = uniqueName();
  await person.createTable([mart, 'default', 'one', twin], textColumns('a'));
  await person.createTable([mart, 'default', 'two', twin], textColumns('b'));
  expect((await ask(`${twin}.a`)).error).toContain(`${mart}.default.one.${twin} or ${mart}.default.two.${twin}`);
});

it('keeps names as text in Markdown, and asks a running Lakeline', async () => {
  const env = { LAKELINE_URL: (await lake.server()).url, OPENMETADATA_URL: undefined };
  const { stdout } = await lake.run(['impact', `${name}.id`, '--format', 'markdown'], env);
  expect(stdout).toContain(`\n- table \`\` ${odd} \`\` (no owner)\n`);
});

it('exits with 2 on wrong usage', async () => {
  const results = await Promise.all([[], [name, '--format', 'html']].map((flags) => lake.run(['impact', ...flags])));
  expect(results.map(({ code }) => code)).toEqual([2, 2]);
});
