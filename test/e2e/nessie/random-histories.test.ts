import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { tagsOf } from '../../support/lake-table.ts';
import { uniqueName } from '../../support/lakeline.ts';
import { byName, completedRun, NessieLake, sharedNessieLake } from '../../support/nessie-lake.ts';
import { field } from '../../support/nessie-metadata.ts';
import type { Key } from '../../support/nessie-stand-in.ts';

const SEED = Number(process.env.TEST_SEED ?? 20250301);
const RUNS = Number(process.env.TEST_RUNS ?? 6);
const NAMES = ['a', 'b', 'c', 'd', 'e'];
const FIRST_TABLES = ['a', 'b', 'c'];
const KINDS = [
  'rename',
  'rename',
  'swap',
  'drop',
  'create',
  'recreate',
  'append',
  'columns',
  'reset',
  'merge',
] as const;

const step = fc.record({ kind: fc.constantFrom(...KINDS), one: fc.nat(59), other: fc.nat(59) });
type Step = { kind: (typeof KINDS)[number]; one: number; other: number };

// Two Lakelines follow one Nessie and one bucket, each into a service of its own.
const stepwise = await sharedNessieLake();
const atOnce = await NessieLake.open({}, stepwise.nessie);
Object.assign(atOnce.base.env, stepwise.base.s3.env);
const { nessie } = stepwise;

/** One history, in a namespace of its own. */
class Story {
  readonly namespace = uniqueName();
  private readonly heads: string[] = [];
  private serial = 0;

  key = (name: string): Key => [this.namespace, name];
  contentAt = (name: string, ref = 'main'): Json => nessie.content(this.key(name), ref);

  create(name: string, ref = 'main') {
    stepwise.create(this.key(name), { fields: [field(1, 'x'), field(2, 'y')], rows: ++this.serial }, ref);
  }

  take({ kind, one, other }: Step, ref = 'main') {
    if (ref === 'main') this.heads.push(nessie.head());
    const used = NAMES.filter((name) => this.contentAt(name, ref));
    const unused = NAMES.filter((name) => !used.includes(name));
    const [name, second, free] = [used[one % used.length], used[other % used.length], unused[other % unused.length]];
    if (kind === 'reset') nessie.refs.set(ref, this.heads[one % this.heads.length] as string);
    if (kind === 'create' && free) this.create(free, ref);
    if (name === undefined) return;
    const key = this.key(name);
    if (kind === 'rename' && free) stepwise.rename(key, this.key(free), ref);
    if (kind === 'swap' && second && second !== name) stepwise.swap(key, this.key(second), ref);
    if (kind === 'drop' || kind === 'recreate') stepwise.drop(key, ref);
    if (kind === 'recreate') this.create(name, ref);
    if (kind === 'append') stepwise.alter(key, { rows: ++this.serial }, ref);
    if (kind === 'columns') {
      const [first, last] = stepwise.shapeOf(this.contentAt(name, ref)).fields;
      const names = other % 2 ? [last.name, first.name] : [first.name, `y${++this.serial}`];
      stepwise.alter(key, { fields: names.map((one, index) => field(index + 1, one)) }, ref);
    }
    if (kind === 'merge') {
      const base = nessie.head();
      nessie.refs.set('work', base);
      for (const own of ['append', 'rename', 'create'] as const) this.take({ kind: own, one, other }, 'work');
      nessie.merge('work', base);
    }
  }

  /** The name of each content id. */
  names(): Map<string, string> {
    return new Map(NAMES.filter((name) => this.contentAt(name)).map((name) => [this.contentAt(name).id, name]));
  }
}

/** A table's name stops being its own, curation and all, if another takes the name while it is dropped. */
class Witness {
  readonly lost = new Set<string>();
  private readonly lastNames = new Map<string, string>();

  see(names: Map<string, string>) {
    for (const [id, name] of this.lastNames) {
      if (!names.has(id) && [...names.values()].includes(name)) this.lost.add(id);
    }
    for (const [id, name] of names) this.lastNames.set(id, name);
  }
}

async function curate(lake: NessieLake, story: Story, id: string, name: string) {
  const table = lake.table(story.key(name));
  await table.curate('', { description: id });
  await table.curate('x', { description: `${id} 1`, tags: name === 'a' ? ['PII.Sensitive'] : [] });
  await table.curate('y', { description: `${id} 2` });
  const input = ['inputs', uniqueName()];
  await lake.send(
    completedRun([{ ...byName(input), facets: { schema: { fields: [{ name: 'x' }] } } }], [byName(story.key(name))]),
  );
  return { drawn: (await table.drawEdges(['y'])).source, read: lake.table(input).fqn };
}

it('gives the right catalog for random histories, synced after every step, now and then, or only at the end', async () => {
  async function check(steps: Step[], peeks: number[]) {
    const story = new Story();
    for (const name of FIRST_TABLES) story.create(name);
    const first = story.names();
    const followers = [stepwise, atOnce].map((lake) => ({ lake, witness: new Witness(), sources: new Map() }));
    for (const { lake, witness, sources } of followers) {
      await lake.sync();
      witness.see(first);
      for (const [id, name] of first) sources.set(id, await curate(lake, story, id, name));
    }
    for (const [index, one] of steps.entries()) {
      story.take(one);
      await stepwise.sync();
      followers[0]?.witness.see(story.names());
      if (!peeks.includes(index)) continue;
      await atOnce.sync();
      followers[1]?.witness.see(story.names());
    }
    await atOnce.sync();

    for (const { lake, witness, sources } of followers) {
      for (const name of [...NAMES, 'aside']) {
        const where = `${name}, ${lake === atOnce ? 'at once' : 'stepwise'}`;
        const table = lake.table(story.key(name));
        const [entity, content] = [await table.entity(), story.contentAt(name)];
        expect(entity?.deleted === false, where).toBe(content !== undefined);
        if (!content) continue;
        const { fields, rows } = stepwise.shapeOf(content);
        expect(entity, where).toMatchObject({
          locationPath: `${stepwise.base.root}/${content.id}`,
          columns: fields.map((column) => ({ name: column.name })),
          extension: { icebergSnapshotId: String(content.snapshotId) },
        });
        expect((await lake.person.latestProfile(table.fqn)).rowCount, where).toBe(rows);
        if (!first.has(content.id) || witness.lost.has(content.id)) continue;
        const texts = [entity, ...entity.columns].map(({ description }) => description);
        expect(texts, where).toEqual([content.id, `${content.id} 1`, `${content.id} 2`]);
        if (first.get(content.id) === 'a') expect(tagsOf(entity.columns[0]), where).toEqual(['PII.Sensitive']);
        expect(await lake.person.upstream(table.fqn), where).toContain(sources.get(content.id).read);
        const edge = await lake.person.edge(sources.get(content.id).drawn, table.fqn);
        expect(edge?.columnsLineage, where).toMatchObject([{ toColumn: `${table.fqn}.${fields[1].name}` }]);
      }
      // An edge never stays on a name that its table has left for another.
      for (const [id, name] of story.names()) {
        if (!first.has(id) || witness.lost.has(id)) continue;
        for (const other of NAMES.filter((one) => one !== name && story.contentAt(one))) {
          const upstream = await lake.person.upstream(lake.table(story.key(other)).fqn);
          for (const source of Object.values(sources.get(id))) expect(upstream, other).not.toContain(source);
        }
      }
      expect(await lake.base.problemsAbout(story.namespace)).toEqual([]);
    }
  }
  try {
    const histories = fc.array(step, { minLength: 1, maxLength: 12, size: 'max' });
    const peeks = fc.oneof(fc.constant([]), fc.array(fc.nat(11), { maxLength: 3 }));
    await fc.assert(fc.asyncProperty(histories, peeks, check), { seed: SEED, numRuns: RUNS, endOnFailure: true });
  } finally {
    await atOnce.base.close();
  }
});
