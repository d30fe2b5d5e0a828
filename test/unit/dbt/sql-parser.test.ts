import { expect, it, onTestFinished } from 'vitest';
import { SqlParser } from '../../../functions/dbt/sql-parser.ts';

const LIBRARY = `data:text/javascript,${encodeURIComponent(`
  export const Dialect = {};
  export function parse(sql) {
    while (sql === 'hang');
    if (sql === 'crash') throw new Error('unreachable');
    return { ast: [{ parsed: sql }] };
  }`)}`;

it.each([
  ['hang', 'took longer'],
  ['crash', 'unreachable'],
])('goes on after SQL that makes the library %s', async (sql, reason) => {
  const parser = new SqlParser(3000, LIBRARY);
  onTestFinished(() => parser.close());
  const [failed, next] = await Promise.allSettled([parser.parse(sql, 'spark'), parser.parse('next', 'spark')]);
  expect(failed).toMatchObject({ reason: { message: expect.stringContaining(reason) } });
  expect(next).toMatchObject({ value: { parsed: 'next' } });
});
