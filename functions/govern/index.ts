import { isAhead } from '../../events/arrival.ts';
import { type Declaration, GOVERNANCE_DECLARED, receivedDeclaration } from '../../events/governance.ts';
import { entityKey } from '../../shared/catalog/entities.ts';
import type { Claim } from '../../shared/claims/claim.ts';
import { type Dataset, describeDataset } from '../../shared/claims/dataset.ts';
import { misdatedProblem, problems } from '../../shared/claims/problems.ts';
import { claimsMentioning } from '../../shared/claims/store.ts';
import type { Context, LakeFunction } from '../../shared/function.ts';
import { bindings } from '../../shared/resolver/binding.ts';
import { digest, groupBy } from '../../shared/util/collections.ts';
import { listMisdated } from '../../shared/withdrawal/staging.ts';
import { datasetOf, factsOf } from './facts.ts';

export const govern: LakeFunction<Declaration> = {
  name: 'govern',
  summary: "Applies a pipeline's declaration of tags, terms, owners, domain, descriptions and data products",
  eventType: GOVERNANCE_DECLARED,
  input: receivedDeclaration,
  keyOf: ({ name, tables }): string => name ?? tables[0]?.table ?? 'govern',
  async run({ name, tables, arrivedAt: noted = Infinity }, context): Promise<object> {
    const { clients, engine, eventTime: statedAt, fail } = context;
    const arrivedAt = Math.min(noted, Date.now());
    const at = isAhead(statedAt, arrivedAt) ? arrivedAt : statedAt;
    const declared = groupBy(tables, ({ table }) => datasetOf(clients.config, table));
    const datasets = [...declared.keys()];
    const claimOf = (scope: string, own: typeof declared): Claim => ({
      scope,
      source: 'govern',
      stamp: at,
      edition: { id: digest([statedAt, [...own]]), statedAt, arrivedAt },
      facts: [...own].flatMap(([dataset, entries]) => entries.flatMap((entry) => factsOf(entry, dataset, at))),
    });
    const claims =
      name === undefined
        ? [...declared].map((entry) => claimOf(`govern table ${entry[0]}`, new Map([entry])))
        : [claimOf(`govern named ${name}`, declared)];
    const subject = claims[0]?.scope ?? 'govern';
    const what = name === undefined ? `A declaration for ${tables[0]?.table}` : `The declaration ${name}`;
    if (at !== statedAt) await listMisdated(context, subject, misdatedProblem(what, statedAt));
    await engine.apply(subject, async () => ({
      claims: [...(await redated(context, datasets, at - 1)), ...claims],
      askAgain: true,
    }));

    const entities = (await clients.ledger.getAll(bindings, datasets)).map(({ entity }) => entityKey(entity));
    const standing = await clients.ledger.inGroups(problems, [
      ...entities,
      ...datasets.map((dataset) => `dataset ${dataset}`),
    ]);
    const textOf = ({ message, fix }: (typeof standing)[number]): string => (fix ? `${message}. ${fix}` : message);
    // Fail only on an unknown name, which is likely a typo. A table that does not exist yet is expected.
    for (const problem of standing.filter(({ cause }) => cause === 'unknown')) fail(problem.subject, textOf(problem));
    return { tables: datasets.length, waiting: standing.filter(({ cause }) => cause !== 'unknown').map(textOf) };
  },
};

/** Backdates declarations that an earlier release stored with future dates, which would outrank all others. */
async function redated(context: Context, datasets: Dataset[], at: number): Promise<Claim[]> {
  const stored = await claimsMentioning(context.clients.ledger, 'subject', datasets);
  const ahead = stored.filter(
    (claim) => claim.source === 'govern' && !claim.editions && isAhead(claim.stamp, Date.now()),
  );
  for (const { scope, stamp, facts } of ahead) {
    const what = `A declaration for ${describeDataset(facts[0]?.dataset ?? '')}`;
    await listMisdated(context, scope, misdatedProblem(what, stamp));
  }
  return ahead.map(({ scope, source, stamp, facts }) => ({
    scope,
    source,
    stamp: at,
    // `arrivedAt: 0` lets any declaration made in this scope meanwhile outrank the backdated claim.
    edition: { id: digest(stamp), statedAt: stamp, arrivedAt: 0 },
    facts: facts.map((fact) => ({ ...fact, at })),
  }));
}
