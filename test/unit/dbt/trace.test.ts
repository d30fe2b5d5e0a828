import { afterAll, describe, expect, it } from 'vitest';
import { SqlParser } from '../../../functions/dbt/sql/parser.ts';
import { type Field, trace } from '../../../functions/dbt/sql/trace.ts';

const parser = new SqlParser();
afterAll(() => parser.close());

const fields = (...names: string[]): Field[] => names.map((name) => ({ name }));
const TABLES: Record<string, Field[]> = {
  o: [...fields('id', 'cid', 'amt'), { name: 'items', children: fields('sku', 'qty') }],
  c: [...fields('cid', 'name'), { name: 'home', children: fields('city', 'zip') }],
  p: fields('x', 'y'),
  q: fields('u', 'v'),
};

async function traced(adapter: string, sql: string, built?: Field[]) {
  const tableNamed = (name: string[]) => {
    const id = name.at(-1)?.toLowerCase() ?? '';
    return { id, columns: TABLES[id] };
  };
  const { mappings, gaps } = trace(await parser.parse(sql, adapter), tableNamed, built);
  return { pairs: mappings.map(({ table, from, to }) => `${table}.${from.join('.')}>${to}`).sort(), gaps };
}

describe('follows values', () => {
  it.each([
    ['spark', 'with a as (select * from s.p), b as (select * from a) select * from b', 'p.x>x p.y>y'],
    ['spark', 'with p as (select u as x from s.q) select x from p', 'q.u>x'],
    ['spark', 'with t(a, b) as (select * from s.p) select b from t', 'p.y>b'],
    ['spark', 'select s.p.x, p.y from s.p where y > 0 order by x', 'p.x>x p.y>y'],
    ['spark', 'select home.city, c.home.zip as z from s.c', 'c.home.city>city c.home.zip>z'],
    ['spark', 'select h.city from (select home as h from s.c)', 'c.home.city>city'],
    ['spark', 'select home.* from s.c', 'c.home.city>city c.home.zip>zip'],
    ['spark', "select items[0].sku as s, home['zip'] as z from s.o, s.c", 'o.items.sku>s c.home.zip>z'],
    ['spark', 'select id, i.sku from s.o lateral view explode(items) t as i', 'o.id>id o.items.sku>sku'],
    ['spark', 'select sku from s.o lateral view inline(items) t', 'o.items.sku>sku'],
    ['spark', 'select posexplode(items) as (n, item) from s.o', 'o.items>n o.items>item'],
    ['spark', 'select transform(items, id -> id.sku) as t from s.o', 'o.items>t'],
    [
      'spark',
      'select t.m, t.home.zip, t from (select struct(name as m, home) as t from s.c)',
      'c.name>m c.home.zip>zip c.name>t c.home>t',
    ],
    ['spark', "select t.b from (select named_struct('a', x, 'b', y) as t from s.p)", 'p.y>b'],
    ['spark', "select stack(2, 'a', x, 'b', y) as (k, v) from s.p", 'p.x>v p.y>v'],
    ['spark', 'select datediff(day, x, y) as d from (select x, y, u as day from s.p, s.q)', 'p.x>d p.y>d'],
    ['spark', 'select * except (y) from s.p', 'p.x>x'],
    ['spark', 'select amt * 2 as d, d + 1 as e from s.o', 'o.amt>d o.amt>e'],
    ['spark', 'select x as y, y as x from s.p', 'p.x>y p.y>x'],
    ['spark', 'select count(*) as n, 1 as one, current_date as today, max(x) as m from s.p', 'p.x>m'],
    ['spark', 'select case when x > 1 then y end as k from s.p', 'p.x>k p.y>k'],
    ['spark', 'select sum(x) over (order by y) as w from s.p', 'p.x>w p.y>w'],
    ['spark', 'select hash(*) as h from s.p', 'p.x>h p.y>h'],
    ['spark', 'select (select max(u) from s.q where v = x) as m from s.p', 'q.u>m'],
    ['spark', 'select x from s.p union all select v from s.q', 'p.x>x q.v>x'],
    ['spark', 'select x from s.p except select v from s.q', 'p.x>x'],
    ['spark', 'select * from s.p left semi join s.q on x = u', 'p.x>x p.y>y'],
    ['spark', 'select cid from s.o join s.c using (cid)', 'o.cid>cid'],
    ['spark', 'select cid from s.o right join s.c using (cid)', 'c.cid>cid'],
    ['spark', 'select cid from s.o full outer join s.c using (cid)', 'o.cid>cid c.cid>cid'],
    ['spark', 'select cid, name from s.o natural join s.c', 'o.cid>cid c.name>name'],
    ['spark', 'select a.x, b.x as z from s.p a join s.p b on a.y = b.x', 'p.x>x p.x>z'],
    ['spark', 'select t.x from s.p join (select x from s.unknown) t on true', 'unknown.x>x'],
    ['spark', 'select x, z from s.p join s.unknown on true', 'p.x>x unknown.z>z'],
    ['spark', 'select * from s.p pivot (sum(y) for x in (1 as a, 2 as b))', 'p.y>a p.y>b'],
    ['spark', 'select * from s.p unpivot (val for k in (x, y))', 'p.x>val p.y>val'],
    ['spark', 'select a, x from values (1), (2) as t(a), s.p', 'p.x>x'],
    ['spark', '/* a */ (select x /* b */, (y) -- c\n from s.p tablesample (1 percent)); -- d', 'p.x>x p.y>y'],
    ['databricks', 'select `x` as `a b` from `cat`.`s`.`p` qualify row_number() over (order by y) = 1', 'p.x>a_b'],
    ['duckdb', 'select * replace (y + 1 as x) rename (y as z) from s.p', 'p.y>x p.y>z'],
    ['duckdb', 'select x, y from s.p union all by name select u as y from s.q', 'p.x>x p.y>y q.u>y'],
    ['duckdb', 'select [x + 1 for x in y] as l from s.p', 'p.y>l'],
    ['duckdb', 'from s.p', 'p.x>x p.y>y'],
    [
      'postgres',
      'with recursive r(a, b) as (select x, y from s.p union all select b, b from r) select a from r',
      'p.x>a p.y>a',
    ],
    ['postgres', 'select l.z, x::text from s.p, lateral (select y as z) l', 'p.y>z p.x>x'],
    ['postgres', 'select x, u from (s.p join s.q on y = v)', 'p.x>x q.u>u'],
    ['trino', 'select a, b from s.p cross join unnest(x, y) as t(a, b)', 'p.x>a p.y>b'],
    [
      'bigquery',
      'select i.sku, j.qty from `d.s.o` t, t.items i, unnest(items) as j',
      'o.items.sku>sku o.items.qty>qty',
    ],
    ['bigquery', 'select date_trunc(x, month) as m from `d`.`s`.`p`', 'p.x>m'],
    ['snowflake', 'select f.value:a::int as A, X from D.S.P, lateral flatten(input => Y) f', 'p.y>A p.x>X'],
    ['no such adapter', 'select x from s.p', 'p.x>x'],
  ])('%s: %s', async (adapter, sql, expected) => {
    const pairs = expected.split(' ').map((pair) => pair.replace('_', ' '));
    expect(await traced(adapter, sql)).toEqual({ pairs: pairs.sort(), gaps: [] });
  });
});

it('names an unnamed column as the warehouse did', async () => {
  const { pairs } = await traced('spark', 'select x, max(y) from s.p group by x', fields('x', 'max(y)'));
  expect(pairs).toEqual(['p.x>x', 'p.y>max(y)']);
});

it.each([
  'select * from s.unknown',
  'select z from s.unknown, s.other',
  'select *, 1 as z from s.unknown union all select * from s.p',
  "select columns('x.*') from s.p",
  'pivot p on x using sum(y)',
  'select x + 1 from s.p',
])('guesses nothing, and says so: %s', async (sql) => {
  expect(await traced('duckdb', sql)).toEqual({ pairs: [], gaps: [expect.any(String)] });
});

it('gives up on a query whose columns double with each step', async () => {
  const steps = Array.from({ length: 40 }, (_, index) => `t${index + 1} as (select *, * from t${index})`);
  const sql = `with t0 as (select * from s.p), ${steps.join(', ')} select * from t40`;
  await expect(traced('spark', sql)).rejects.toThrow('too large');
});
