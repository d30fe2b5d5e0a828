import { type Declaration, declaration, GOVERNANCE_DECLARED } from '../../events/governance.ts';
import { entityKey } from '../../shared/catalog/entities.ts';
import type { Claim } from '../../shared/claims/claim.ts';
import { groupBy } from '../../shared/collections.ts';
import type { LakeFunction } from '../../shared/function.ts';
import { problems } from '../../shared/problems.ts';
import { bindings } from '../../shared/resolver/binding.ts';
import { datasetOf, factsOf } from './facts.ts';

export const govern: LakeFunction<Declaration> = {
  name: 'govern',
  summary: "Applies a pipeline's declaration of tags, terms, owners, domain, descriptions and data products",
  eventType: GOVERNANCE_DECLARED,
  input: declaration,
  keyOf: ({ name, tables }): string => name ?? tables[0]?.table ?? 'govern',
  async run({ name, tables }, { clients, engine, eventTime, fail }): Promise<object> {
    const declared = groupBy(tables, ({ table }) => datasetOf(clients.config, table));
    const claimOf = (scope: string, own: typeof declared): Claim => ({
      scope,
      source: 'govern',
      stamp: eventTime,
      facts: [...own].flatMap(([dataset, entries]) => entries.flatMap((entry) => factsOf(entry, dataset, eventTime))),
    });
    const claims =
      name === undefined
        ? [...declared].map((entry) => claimOf(`govern table ${entry[0]}`, new Map([entry])))
        : [claimOf(`govern named ${name}`, declared)];
    await engine.apply(claims[0]?.scope ?? 'govern', async () => ({ claims, askAgain: true }));

    const datasets = [...declared.keys()];
    const entities = (await clients.ledger.getAll(bindings, datasets)).map(({ entity }) => entityKey(entity));
    const standing = await clients.ledger.inGroups(problems, [
      ...entities,
      ...datasets.map((dataset) => `dataset ${dataset}`),
    ]);
    const textOf = ({ message, fix }: (typeof standing)[number]): string => (fix ? `${message}. ${fix}` : message);
    // A table that is not there yet is expected. A name that matches nothing is more likely a slip.
    for (const problem of standing.filter(({ cause }) => cause === 'unknown')) fail(problem.subject, textOf(problem));
    return { tables: datasets.length, waiting: standing.filter(({ cause }) => cause !== 'unknown').map(textOf) };
  },
};
