import pMap from 'p-map';
import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Context } from '../../shared/function.ts';
import type { History } from '../../shared/sources/nessie/history.ts';
import { describeKey, type Ref } from '../../shared/sources/nessie/names.ts';
import { sameJson } from '../../shared/util/collections.ts';
import { Unavailable } from '../../shared/util/errors.ts';
import { type Decision, decide, problemsOf } from './decide.ts';
import { type Group, groupsOf, type Sightings } from './groups.ts';
import { type Look, lookAt } from './look.ts';
import { contentKey, readRefState } from './memory.ts';
import { turnsFor } from './turns.ts';

const GROUPS_AT_ONCE = 4;
// A table must not race its namespace to create the schema, and a schema is deleted only after its tables.
const STAGES = ['namespaces', 'tables', 'dropped namespaces'] as const;

function stageOf({ members }: Group): (typeof STAGES)[number] {
  const [{ entry, before }] = members;
  if ((entry ?? before?.entry)?.content.type !== 'NAMESPACE') return 'tables';
  return members.some((member) => member.entry) ? 'namespaces' : 'dropped namespaces';
}

/** One attempt to sync a ref to one commit. The caller holds the ref's lock. */
export class Pass {
  /** How many contents this pass has looked at. */
  done = 0;
  /** The contents that this pass could not read. */
  readonly unread: Set<string> = new Set();
  /** The contents that an earlier pass could not read, and that this pass has not tried yet. */
  readonly owed: Set<string>;
  private total = 0;

  constructor(
    private readonly context: Context,
    readonly ref: Ref,
    private readonly id: string,
    private readonly history: History | undefined,
    unreadBefore: string[],
  ) {
    this.owed = new Set(unreadBefore);
  }

  /** Resolves once every sighting is stored, with its claims or its problem. */
  async apply(sightings: Sightings): Promise<void> {
    const groups = await groupsOf(this.context.clients.ledger, this.ref, sightings);
    this.total += groups.reduce((sum, { members }) => sum + members.length, 0);
    for (const stage of STAGES) await this.applyAll(groups.filter((group) => stageOf(group) === stage));
  }

  /** Waits for running groups before it throws, so that none continues after the ref's lock is released. */
  private async applyAll(groups: Group[]): Promise<void> {
    const errors: unknown[] = [];
    const attempt = async (group: Group): Promise<void> => {
      if (errors.length === 0) await this.applyGroup(group).catch((error: unknown) => errors.push(error));
    };
    await pMap(groups, attempt, { concurrency: GROUPS_AT_ONCE });
    if (errors.length > 0) throw errors[0];
  }

  private async applyGroup(group: Group): Promise<void> {
    const { context, ref } = this;
    const looks = await lookAt(context.clients, ref, this.history, group);
    const [first, ...others] = looks as [Look, ...Look[]];
    const left = looks.flatMap(({ before, entry }) =>
      entry && before?.home && before.home.dataset !== entry.dataset ? [before.home.dataset] : [],
    );
    await this.store(first, decide(ref, looks, group.seats, Date.now(), await turnsFor(context.clients.ledger, left)));
    for (const look of others) await this.store(look);
    for (const { id, entry, finding } of looks) {
      this.owed.delete(id);
      this.unread.delete(id);
      if (!entry || finding.standing !== 'unread') continue;
      this.unread.add(id);
      context.fail(describeKey(ref, entry.key), finding.reason);
    }
    this.done += looks.length;
    context.progress(this.done, this.total);
  }

  /** Stores a content's problems, and with them the decision on its whole group. */
  private async store(look: Look, decision?: Decision): Promise<void> {
    const { context, ref } = this;
    let isOurTurn = false;
    try {
      await context.engine.apply(contentKey(ref, look.id), async () => {
        // A worker that stalled for longer than its lease must not undo what its successor stored.
        isOurTurn = (await readRefState(context.clients.ledger, ref))?.pass === this.id;
        if (!isOurTurn) throw new Error(`Another worker has taken over ${ref.name}`);
        return { ...decision, problems: problemsOf(ref, look) };
      });
    } catch (error) {
      if (error instanceof Unavailable || !isOurTurn || !(await this.isStored(decision))) throw error;
      // The catalog refused the write. The claims are stored, and `reconcile` retries them.
      context.fail(describeKey(ref, (look.entry ?? look.before?.entry)?.key ?? [look.id]), error);
    }
  }

  private async isStored(decision: Decision | undefined): Promise<boolean> {
    for (const { key, state } of decision?.checkpoints ?? []) {
      if (!sameJson(await readCheckpoint(this.context.clients.ledger, key), state)) return false;
    }
    return true;
  }
}
