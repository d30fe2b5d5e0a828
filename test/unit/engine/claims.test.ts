import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { type Claim, combine, type Fact, type StoredClaim } from '../../../shared/claims/claim.ts';
import { factsIn } from '../../../shared/claims/gather.ts';
import { edgesIn, merge } from '../../../shared/claims/merge.ts';

const dataset = 's3://lake/t';
const settings = { seed: 20_250_120, numRuns: 300 };
const SOURCES = ['govern', 'dbt', 'storage', 'openlineage'] as const;

const word = fc.constantFrom('a', 'b', 'c');
const at = fc.integer({ min: 1, max: 4 });
const fact = fc.oneof(
  fc.record({ kind: fc.constant('description'), at, text: word }),
  fc.record({ kind: fc.constant('exists'), at }),
  fc.record({ kind: fc.constant('gone'), at }),
  fc.record({ kind: fc.constant('owners'), at, names: fc.tuple(word) }),
  fc.record({ kind: fc.constant('edge'), at, from: word, sql: word, mappings: fc.constant([]) }),
  fc.record({
    kind: fc.constant('structure'),
    at,
    covers: fc.constantFrom('whole', 'some', 'names'),
    columns: fc.uniqueArray(word).map((names) => names.map((name) => ({ name, dataType: 'INT' }))),
  }),
);
const claim = fc
  .record({ source: fc.constantFrom(...SOURCES), scope: word, stamp: at, facts: fc.array(fact, { maxLength: 3 }) })
  .map((one) => ({
    ...one,
    scope: `${one.source} ${one.scope}`,
    facts: one.facts.map((each) => ({ ...each, dataset })),
  })) as fc.Arbitrary<Claim>;

function stored(claims: Claim[]) {
  const scopes = new Map<string, StoredClaim>();
  for (const one of claims) scopes.set(one.scope, combine(scopes.get(one.scope), one));
  return [...scopes.values()];
}

function wanted(claims: Claim[]) {
  const facts = factsIn(stored(claims), [dataset]);
  return { ...merge(facts), edges: edgesIn(facts) };
}
const from = (source: Claim['source'], facts: object[], scope = source as string, stamp = 1): Claim => ({
  scope,
  source,
  stamp,
  facts: facts.map((one) => ({ dataset, at: 1, ...one }) as Fact),
});

describe('claims of one scope', () => {
  it('leave exactly the facts of the newest stamp', () => {
    fc.assert(
      fc.property(fc.array(claim, { minLength: 1 }), (claims) => {
        const newest = Math.max(...claims.map(({ stamp = 0 }) => stamp));
        const expected = claims.filter(({ stamp }) => stamp === newest).flatMap(({ facts }) => facts);
        const [result] = stored(claims.map((one) => ({ ...one, scope: 'one' })));
        const texts = (facts: Fact[]) => new Set(facts.map((one) => JSON.stringify(one)));
        expect(texts(result.facts)).toEqual(texts(expected));
      }),
      settings,
    );
  });

  it('keep their stamp when emptied, so that an older claim stays ignored', () => {
    const older = from('dbt', [{ kind: 'description', text: 'old' }], 'model', 1);
    expect(wanted([from('dbt', [], 'model', 2), older]).descriptions).toEqual([]);
  });
});

describe('what an entity should be', () => {
  it('depends on neither the order nor the number of times that claims arrive', () => {
    const deliveries = fc.array(claim, { maxLength: 12 }).chain((claims) => {
      const twice = [...claims, ...claims];
      return fc.tuple(fc.constant(claims), fc.shuffledSubarray(twice, { minLength: twice.length }));
    });
    fc.assert(
      fc.property(deliveries, ([claims, shuffled]) => {
        expect(wanted(shuffled)).toEqual(wanted(claims));
      }),
      settings,
    );
  });

  it('takes text from govern, then dbt, storage and runs', () => {
    const claims = SOURCES.map((source, index) => from(source, [{ kind: 'description', text: source, at: index }]));
    expect(wanted(claims.toReversed()).descriptions.map(({ text }) => text)).toEqual([...SOURCES]);
  });

  it('takes structure from storage, then dbt, then runs, however new', () => {
    const shaped = (source: Claim['source'], time: number) =>
      from(source, [{ kind: 'structure', covers: 'whole', at: time, columns: [{ name: source, dataType: 'INT' }] }]);
    const winner = (claims: Claim[]) => wanted(claims).structure?.columns.map(({ name }) => name);
    expect(winner([shaped('openlineage', 3), shaped('dbt', 2), shaped('storage', 1)])).toEqual(['storage']);
    expect(winner([shaped('openlineage', 3), shaped('dbt', 2)])).toEqual(['dbt']);
  });

  it('breaks a tie by the newer time, and then by the name of the scope', () => {
    const text = (scope: string, time: number) => from('dbt', [{ kind: 'description', text: scope, at: time }], scope);
    expect(wanted([text('c', 2), text('a', 1), text('b', 2)]).descriptions[0].text).toBe('b');
  });

  it('keeps an edge until every scope lets go', () => {
    const edge = { kind: 'edge', from: 's3://lake/source', mappings: [] };
    const both = [from('openlineage', [edge], 'one'), from('openlineage', [edge], 'other')];
    const [firstGone, secondGone] = [from('openlineage', [], 'one', 2), from('openlineage', [], 'other', 2)];
    expect(wanted([...both, firstGone]).edges).toHaveLength(1);
    expect(wanted([...both, firstGone, secondGone]).edges).toEqual([]);
  });

  it("lets a log outweigh a run's DROP, and a missing log a run's word for a Delta table", () => {
    const run = (kind: string) => from('openlineage', [{ kind, format: 'delta', at: 9 }]);
    expect(wanted([from('storage', [{ kind: 'exists' }]), run('gone')]).existence?.state).toBe('exists');
    expect(wanted([from('storage', [{ kind: 'gone' }]), run('exists')]).existence?.state).toBe('gone');
  });
});
