import { contractOn } from '../../shared/catalog/data-contracts.ts';
import { entityKey } from '../../shared/catalog/entities.ts';
import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { ContractFact } from '../../shared/claims/claim.ts';
import { baseOf } from '../../shared/claims/dataset.ts';
import type { Gathered } from '../../shared/claims/gather.ts';
import { existenceOf } from '../../shared/claims/merge.ts';
import { problems } from '../../shared/claims/problems.ts';
import { contractFacts, isRetired, type Terms, termsOf } from '../../shared/contracts/in-force/registered.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import { contractsKey, type ShownContract, shownKey } from '../../shared/engine/state/contracts.ts';
import type { Clients, EnvContext } from '../../shared/function.ts';
import type { Write } from '../../shared/ledger/store.ts';
import { appliedEntities, type LastApplied } from '../../shared/ownership/last-applied.ts';
import { tableSourceOf } from '../../shared/tracking/table-source.ts';
import { sameJson, unique } from '../../shared/util/collections.ts';
import { readTable } from './evidence.ts';
import { noticeWrites } from './notices.ts';
import { waitingProblem } from './register.ts';
import { isDraft, memoKey, readTableContracts, stateOf, type TableContracts } from './stored.ts';
import { type Case, needsIn, problemsOf, verdictsOn } from './verdicts.ts';

/** Judges each contract of one table. The catalog is written to only if what it should show has changed. */
export async function judgeTable({ clients, engine }: EnvContext, table: string, look: boolean): Promise<void> {
  const { withdraws } = await engine.apply(contractsKey(table), () => findingsOn(clients, table, look));
  // Nothing is left to store, unless the contract has stayed for what a person wrote on it.
  if (withdraws) await engine.apply(contractsKey(table), () => findingsOn(clients, table, true));
}

async function findingsOn(
  clients: EnvContext['clients'],
  table: string,
  look: boolean,
): Promise<Findings & { withdraws: boolean }> {
  const { ledger, config } = clients;
  const [before, shown = {}, source, entity, { facts, contracts }] = await Promise.all([
    readTableContracts(ledger, table),
    readCheckpoint<ShownContract>(ledger, shownKey(table)),
    tableSourceOf(ledger, table),
    ledger.get(appliedEntities, entityKey({ type: 'table', fqn: table })),
    contractFacts(ledger, table),
  ]);
  const live = entity?.live ? entity : undefined;
  const existence = existenceOf(facts);
  const isGone = existence?.state === 'gone' && !existence.unseen && entity !== undefined && !entity.movedTo;
  const placed = live || isGone ? contracts : [];
  const registered = inOrderOfRight(await termsOf(ledger, placed), shown.applied?.id);
  const known: Case = { table, before, source, isGone, registered, now: Date.now() };
  if (live && (source || registered.length > 0))
    Object.assign(known, await inCatalog(clients, known, live, shown, look));

  const isJudged = registered.length > 0 || known.found !== undefined;
  const withdraws = !isJudged && live !== undefined && shown.applied !== undefined && !shown.applied.left;
  const needs = needsIn(known);
  const reading = source && needs && (await readTable(clients, table, source, needs));
  const empty: TableContracts = { table, goal: { seen: known.seen }, judged: [] };
  const unread = look && !source ? { ...empty, isUnread: true as const } : undefined;
  const state = isJudged ? verdictsOn(known, reading) : withdraws ? empty : unread;
  const isChanged = !sameJson(state?.goal, before?.goal) || !shown.reached || shown.isNews;
  const isShown = isJudged || withdraws || shown.reached !== undefined || shown.isNews;
  const memo = reading && 'memo' in reading ? reading.memo : undefined;
  return {
    checkpoints: [
      ...(sameJson(state, before) ? [] : [{ key: contractsKey(table), state }]),
      ...(memo !== undefined || (before && !isJudged) ? [{ key: memoKey(table), state: memo }] : []),
    ],
    problems: problemsOf(known, reading),
    writes: [...noticeWrites(config, before, state), ...(await waitWrites(clients, contracts, !live && !isGone))],
    entities: live && isShown && isChanged ? [live.entity] : [],
    withdraws,
  };
}

/** The contract that somebody else made on the table. The catalog is asked only if we have reason to. */
async function inCatalog(
  { catalog }: Clients,
  { before, source, registered, now }: Case,
  { id }: LastApplied,
  { applied, isNews }: ShownContract,
  look: boolean,
): Promise<Pick<Case, 'found' | 'seen'>> {
  const isCurrent = !look && !isNews && before?.goal.seen && (before.found?.entity.id ?? id) === id;
  const contract = isCurrent ? before.found : await contractOn(catalog, id);
  const isOurs = contract?.id === applied?.entityId && (!applied?.left || registered[0]?.contract.id === applied.id);
  return {
    seen: isCurrent ? before.goal.seen : { state: stateOf(contract), at: now },
    // We could not keep a verdict true on a table whose commits we do not see.
    found: source && !isOurs ? contract : undefined,
  };
}

/** One in force goes before a deprecated one, a draft and a retired one. Of equals, the one that is shown stays. */
function inOrderOfRight(all: Terms[], shownId: string | undefined): Terms[] {
  const rankOf = ({ contract }: Terms): number =>
    [/^deprecated$/i.test(contract.status), isDraft(contract), isRetired(contract)].lastIndexOf(true) * 2 +
    Number(contract.id !== shownId);
  return all.toSorted((one, other) => rankOf(one) - rankOf(other));
}

/** Lists these contracts as waiting for their table, or takes them off that list. */
async function waitWrites({ ledger }: Clients, facts: Gathered<ContractFact>[], waits: boolean): Promise<Write[]> {
  const listed = await ledger.inGroups(problems, unique(facts.map(({ scope }) => scope)));
  const retired = waits ? (await termsOf(ledger, facts)).filter(({ contract }) => isRetired(contract)) : [];
  return facts.flatMap(({ id, dataset, scope }) => {
    const problem = {
      ...waitingProblem({ id, dataset: baseOf(dataset) }),
      subject: scope,
      since: new Date().toISOString(),
    };
    const isListed = listed.some(({ message }) => message === problem.message);
    if (isListed === waits || retired.some(({ contract }) => contract.id === id)) return [];
    return waits ? problems.put(problem) : problems.remove(problem);
  });
}
