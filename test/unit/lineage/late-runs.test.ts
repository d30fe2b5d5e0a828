// An event about a table arrives after the renames that followed it have been applied.
import { describe, expect, it } from 'vitest';
import { columnLineage, hiveTable, lifecycle, Run, withFacets } from '../../support/openlineage.ts';
import { site } from './site.ts';

const table = (name: string, ...facets: object[]) => withFacets(hiveTable(`db.${name}`, ['id', 'x']), ...facets);
const write = (minute: number, from: string, column = 'id', job = 'load') =>
  new Run(job).event('COMPLETE', minute, {
    inputs: [table(from)],
    outputs: [table('a', columnLineage([table(from), column, column]))],
  });
const change = (minute: number, name: string, ...what: Parameters<typeof lifecycle>) =>
  new Run('alter').event('COMPLETE', minute, { outputs: [table(name, lifecycle(...what))] });

const [P, Q, R] = ['p', 'q', 'r'].map((name) => `hive.default.db.${name}`);

/** The late event, and the edges into the table after it, other than that of its last write. */
const LATE = {
  'another input': [write(15, 'q'), { [P]: ['id > id'], [Q]: ['id > id'] }],
  'another job': [write(15, 'q', 'id', 'other'), { [P]: ['id > id'], [Q]: ['id > id'] }],
  'another mapping': [write(15, 'p', 'x'), { [P]: ['id > id', 'x > x'] }],
  'a drop before the last write': [change(15, 'a', 'DROP'), {}],
};

describe.each([
  ['is free', []],
  ['is taken again', [change(50, 'a', 'CREATE')]],
])('a table that was renamed twice, and whose first name %s', (_, after) => {
  it.each(Object.entries(LATE))('follows a late run with %s', async (_, [late, edges]) => {
    const lake = await site();
    const renames = [change(30, 'b', 'RENAME', table('a')), change(40, 'c', 'RENAME', table('b'))];
    await lake.send(write(10, 'p'), write(20, 'r'), ...renames, ...after);
    expect(await lake.edges('hive.default.db.c')).toEqual({ [P]: ['id > id'], [R]: ['id > id'] });
    await lake.send(late);
    expect(await lake.edges('hive.default.db.c')).toEqual({ ...edges, [R]: ['id > id'] });
  });
});

it('reads none of the tables that left a name before the run that writes to it', async () => {
  const reads: string[] = [];
  const transport = ({ send, close }) => ({ close, send: (call) => reads.push(call.path) && send(call) });
  const lake = await site([], {}, { transport });
  const counts = [];
  for (let night = 1; night <= 6; night++) {
    reads.length = 0;
    await lake.send(write(night * 10, 'p'));
    counts.push(reads.length);
    await lake.send(change(night * 10 + 1, `night${night}`, 'RENAME', table('a')));
  }
  expect(counts[5]).toBe(counts[2]);
});
