// Another event draws an entity's edges when it has been written under its new name, but its move is not finished.
import { describe, expect, it } from 'vitest';
import { Unavailable } from '../../../shared/util/errors.ts';
import { columnLineage, edgesInto, hiveTable, lifecycle, Run, withFacets } from '../../support/openlineage.ts';
import { site } from '../lineage/site.ts';

const fqn = (name: string) => `hive.default.db.${name}`;
const table = (name: string) => hiveTable(`db.${name}`, ['id', 'x']);

function copy(minute: number, from: string, to: string) {
  const mappings = columnLineage([table(from), 'id', 'id'], [table(from), 'x', 'x']);
  return new Run('copy').event('COMPLETE', minute, {
    inputs: [table(from)],
    outputs: [withFacets(table(to), mappings)],
  });
}

/** What a person does to the edge at this path, and the mappings that it is left with. */
const REMOVALS = {
  'an edge': [(person, path) => person.send('DELETE', path), undefined],
  'a mapping': [(person, path) => person.patch(path, [{ op: 'remove', path: '/columnsLineage/1' }]), ['id > id']],
};

describe.each([
  ['source', 'a', 'moved', 'b'],
  ['target', 'b', 'a', 'moved'],
])('when the rename of its %s is broken off', (_, old, from, to) => {
  /** The edge from `a` to `b` under its new names, after `prepare` has drawn it. */
  async function edgeAfter(prepare) {
    let isDown = (_call) => false;
    const transport = ({ send, close }) => ({
      close,
      send: (call) => (isDown(call) ? Promise.reject(new Unavailable('The catalog is down')) : send(call)),
    });
    const lake = await site([], {}, { transport });
    await lake.send(new Run('read').event('START', 0, { inputs: [table('a'), table('b')] }));
    const [a, b] = await Promise.all(['a', 'b'].map((name) => lake.person.table(fqn(name))));
    await prepare(lake, `/lineage/table/${a.id}/table/${b.id}`);

    const outputs = [withFacets(table('moved'), lifecycle('RENAME', table(old)))];
    const rename = new Run('rename').event('COMPLETE', 1, { outputs });
    isDown = ({ method, path }) => method === 'POST' && path === '/pipelines';
    await expect(lake.send(rename)).rejects.toBeInstanceOf(Unavailable);
    expect(await lake.person.table(fqn('moved'))).toBeDefined();
    isDown = () => false;
    await lake.send(new Run('other').event('COMPLETE', 2, { inputs: [table('c')], outputs: [table(to)] }), rename);
    return (await edgesInto((path) => lake.person.get(path), 'table', fqn(to)))[fqn(from)];
  }

  it.each(Object.entries(REMOVALS))('%s that a person removed is not drawn again', async (_, [remove, left]) => {
    const edge = await edgeAfter(async ({ send, person }, path) => {
      await send(copy(0, 'a', 'b'));
      await remove(person, path);
    });
    expect(edge?.mappings).toEqual(left);
  });

  it('an edge that a person drew, and that a job claims too, stays theirs', async () => {
    const edge = await edgeAfter(async ({ send, person }) => {
      await person.putEdge(fqn('a'), fqn('b'), { source: 'Manual', sqlQuery: 'by hand' });
      await send(copy(0, 'a', 'b'));
    });
    expect(edge).toMatchObject({ source: 'Manual', sql: 'by hand', mappings: ['id > id', 'x > x'] });
  });
});
