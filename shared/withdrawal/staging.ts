import pMap from 'p-map';
import type { StoredClaim } from '../claims/claim.ts';
import { CATALOG, type Dataset, parseDataset } from '../claims/dataset.ts';
import { MISDATED, type Problem } from '../claims/problems.ts';
import { records } from '../claims/record.ts';
import { claims } from '../claims/store.ts';
import type { Findings } from '../engine/apply/findings.ts';
import { isDue, type Work } from '../engine/state/work.ts';
import type { Context } from '../function.ts';
import type { Collection } from '../ledger/collection.ts';
import { deadLetters } from '../ledger/dead-letters.ts';
import { chunksOf, unique } from '../util/collections.ts';
import { Unavailable } from '../util/errors.ts';

// What the functions' hooks have in common when they take back what they have stored.

const AT_ONCE = 4;
const ROWS_AT_ONCE = 500;

/** Resumes staged work. Work that fails stays listed and does not stop the others, unless a system is down. */
export async function resumeAll({ engine, fail, progress }: Context, staged: Work[]): Promise<void> {
  const due = staged.filter(isDue);
  let done = 0;
  const resume = async (work: Work): Promise<void> => {
    await engine.resume(work).catch((error: unknown) => {
      if (error instanceof Unavailable) throw error;
      fail(work.subject, error);
    });
    progress(++done, due.length);
  };
  // A schema can go only after its tables.
  const [schemas, others] = [due.filter(isOfSchema), due.filter((work) => !isOfSchema(work))];
  for (const some of [others, schemas]) await pMap(some, resume, { concurrency: AT_ONCE });
}

function isOfSchema({ datasets }: Work): boolean {
  return datasets.map(parseDataset).some((one) => one.kind === 'name' && one.namespace === `${CATALOG}databaseSchema`);
}

/** Forgets each claim that passes the test, with its scope's checkpoint and problems, and its datasets' profiles. */
export async function forgetClaims(
  { clients: { ledger }, engine }: Context,
  prefix: string,
  test: (claim: StoredClaim) => boolean,
): Promise<Work[]> {
  const staged: Work[] = [];
  for await (const claim of ledger.scan(claims, prefix)) {
    if (!test(claim)) continue;
    const { scope, source, facts } = claim;
    const measured = source === 'storage' ? unique(facts.map(({ dataset }) => dataset)) : [];
    const find = async (): Promise<Findings> => ({
      claims: [{ scope, source, facts: [], erases: true }],
      checkpoints: [{ key: scope, state: undefined }],
      problems: [],
      writes: (await ledger.inGroups(records, measured))
        .filter(({ kind }) => kind === 'profile')
        .map((one) => records.remove(one)),
      withdrawn: 'forgotten',
    });
    staged.push(await engine.stage(scope, find));
  }
  return staged;
}

/** Deletes the rows that pass the test. `datasetOf` gives the dataset to apply again once a row is gone. */
export async function forgetRows<Value>(
  { clients: { ledger }, engine }: Context,
  collection: Collection<Value>,
  prefix: string,
  test: (value: Value) => boolean = (): boolean => true,
  datasetOf?: (value: Value) => Dataset,
): Promise<Work[]> {
  const rows: Value[] = [];
  for await (const value of ledger.scan(collection, prefix)) if (test(value)) rows.push(value);
  const staged: Work[] = [];
  for (const [index, some] of chunksOf(rows, ROWS_AT_ONCE).entries()) {
    const writes = some.map((value) => collection.remove(value));
    const find = async (): Promise<Findings> => ({
      writes,
      datasets: datasetOf && some.map(datasetOf),
      withdrawn: 'forgotten',
    });
    staged.push(await engine.stage(`forget ${collection.name} ${prefix} ${index}`, find));
  }
  return staged;
}

/** Deletes matching dead letters, since replaying one would bring back what was forgotten. */
export function forgetLetters<Data>(
  context: Context,
  functionName: string,
  test: (data: Data) => boolean,
): Promise<Work[]> {
  return forgetRows(
    context,
    deadLetters,
    '',
    (letter) => letter.functionName === functionName && !letter.invalid && test(letter.event.data as Data),
  );
}

/** Lists a problem about a future date. Each sender has one entry, for its latest. */
export async function listMisdated(
  { engine }: Pick<Context, 'engine'>,
  sender: string,
  problem: Problem,
): Promise<void> {
  await engine.apply(MISDATED + sender, async () => ({ problems: [problem] }));
}
