import { expect, it, onTestFinished, vi } from 'vitest';
import { ParserGaveUp, SqlParser } from '../../../shared/sql/parser.ts';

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
  expect(failed).toMatchObject({ reason: expect.any(ParserGaveUp) });
  expect(next).toMatchObject({ value: { parsed: 'next' } });
});

it('pauses between tries of SQL that keeps failing, unless a person insists', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const parser = new SqlParser(30_000, LIBRARY);
  onTestFinished(() => vi.useRealTimers() && parser.close());
  const failure = (insists = false) => parser.parse('crash', 'spark', insists).catch((error) => error);
  const [first, second] = [await failure(), await failure()];
  expect(second).not.toBe(first);
  expect(await failure()).toBe(second);
  const insisted = await failure(true);
  expect(insisted).not.toBe(second);
  vi.setSystemTime(Date.now() + 3_600_000);
  expect(await failure()).not.toBe(insisted);
});

it('parses in a thread that was started ahead, and in a new one after that has crashed', async () => {
  const parser = new SqlParser(30_000, LIBRARY);
  onTestFinished(() => parser.close());
  const parseAll = () => Promise.allSettled(['first', 'crash', 'next'].map((sql) => parser.parse(sql, 'spark')));
  expect(await parser.keptFor(parseAll)).toMatchObject([
    { value: { parsed: 'first' } },
    { reason: expect.any(ParserGaveUp) },
    { value: { parsed: 'next' } },
  ]);
});
