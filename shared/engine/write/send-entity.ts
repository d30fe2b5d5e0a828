import { type Entity, type EntityName, entityKey } from '../../catalog/entities.ts';
import { lastName } from '../../catalog/fqn.ts';
import type { Problem } from '../../claims/problems.ts';
import type { Lock } from '../../ledger/ledger.ts';
import { endOf, type Present } from '../../ownership/last-applied.ts';
import { inTurns, yieldIfDue } from '../../util/event-loop.ts';
import { withNotices } from '../notices/draft.ts';
import { type Goal, planCreate, type Target } from '../plan/entity.ts';
import { type Patch, patchBetween } from '../plan/patch.ts';
import { plans, type SchemaTable, simplePlan, updatePlan } from '../plan/plan.ts';
import { describeWrite } from '../state/describe-write.ts';
import type { Session } from '../state/session.ts';
import { usableProperties } from './definitions.ts';
import { finish, look } from './finish.ts';
import { mappingsToKeep } from './kept-edges.ts';
import { othersEdges } from './others-edges.ts';
import { ensureParents } from './parents.ts';
import type { Reach } from './reach.ts';
import { carriesPeoplesWork, removedColumns, removedEntity } from './removals.ts';
import { edgesAtRisk, mayDropMappings } from './repair-edges.ts';
import { afterReply } from './repair-entity.ts';
import { lockedTables } from './schema-tables.ts';
import { scheduledTests } from './test-pipelines.ts';
import { withoutRefused } from './withhold.ts';

/** One entity under its lock. Each write stores its plan, sends it, and finishes it. */
export class EntityWriter {
  hasCreated: boolean = false;

  constructor(
    private readonly session: Session,
    private readonly lock: Lock,
    private readonly entity: EntityName,
  ) {}

  look(exists?: boolean): Promise<Present | undefined> {
    return look(this.session, this.lock, this.entity, exists);
  }

  async create(goal: Goal, reach: Reach, serviceType: string, notice: (problem: Problem) => void): Promise<Present> {
    const { type, fqn } = this.entity;
    const { placement, deleted } = await ensureParents(this.session, this.entity, serviceType);
    if (deleted) {
      const message = `${fqn} lies in ${deleted}, which is deleted in the catalog`;
      notice({ cause: 'overruled', message, fix: `Restore ${deleted}` });
    }
    const { doc, lastApplied } = await withoutRefused(
      this.session,
      await inTurns(planCreate(this.entity, goal)),
      reach,
    );
    await yieldIfDue();
    const { existence } = goal.desired;
    const tableType = existence?.state === 'exists' && existence.format === 'iceberg' ? 'Iceberg' : 'Regular';
    const body = {
      ...doc,
      ...placement,
      name: lastName(fqn),
      ...(type === 'table' && { tableType: doc.tableType ?? tableType }),
    };
    if (Object.keys(body.extension ?? {}).length === 0) delete body.extension;
    const plan = await withNotices(
      this.session,
      { ...simplePlan('create', lastApplied), description: doc.description },
      { doc },
    );
    await this.lock.commit([plans.put(plan)]);
    const reply = await this.session.catalog.create(type, fqn, body);
    this.hasCreated = true;
    this.session.report({ action: 'create', type, name: fqn, ...(await describeWrite(this.session, type, {}, doc)) });
    return finish(this.session, this.lock, plan, afterReply(doc, reply), reply);
  }

  /** Undefined when there is nothing that the server would store. */
  async update({ observed, lastApplied }: Present, target: Target, mayMark: boolean): Promise<Present | undefined> {
    const { type, fqn } = this.entity;
    await yieldIfDue();
    const patch = await this.storablePatch(observed, target.doc, mayMark);
    if (!patch) return undefined;
    const isRisky =
      type === 'table' &&
      !patch.commonFieldsOnly &&
      (await mayDropMappings(this.session, { observed, lastApplied }, target));
    const atRisk = isRisky ? await edgesAtRisk(this.session, this.lock, { observed, lastApplied }) : [];
    const sides = { before: { observed, lastApplied }, doc: { ...observed, ...target.doc }, moves: target.moves };
    const lost = await mappingsToKeep(this.session.ledger, lastApplied, target.moves, atRisk);
    if (lost.length > 0) target.lastApplied.keptEdges = [...(target.lastApplied.keptEdges ?? []), ...lost];
    const plan = await withNotices(
      this.session,
      await inTurns(updatePlan(observed, lastApplied, target, atRisk)),
      sides,
    );
    await yieldIfDue();
    await this.lock.commit([plans.put(plan)]);
    const reply = await this.session.catalog.patch(type, observed, patch.operations, patch.commonFieldsOnly);
    this.session.report({
      action: 'update',
      type,
      name: fqn,
      ...(await describeWrite(this.session, type, observed, target.doc, target.moves)),
      removes: removedColumns({ observed, lastApplied }, target.moves, lost),
    });
    // The reply echoes the patch, and so hides curation that the server did not keep.
    const stored = plan.curation.length > 0 ? await this.session.catalog.read(this.entity) : undefined;
    return finish(this.session, this.lock, plan, stored ?? afterReply(sides.doc, reply), reply);
  }

  /** A schema's tables, locked. Empty for any other type of entity. */
  async tables(): Promise<SchemaTable[]> {
    return this.entity.type === 'databaseSchema' ? lockedTables(this.session, this.lock, this.entity.fqn) : [];
  }

  async isCurated(present: Present): Promise<boolean> {
    const edges = (await this.session.catalog.edgesOf(endOf(present.lastApplied), 'both')) ?? [];
    return carriesPeoplesWork(this.session.config, present, await othersEdges(this.session.ledger, edges));
  }

  async retire({ observed, lastApplied }: Present, reason: string): Promise<Present | undefined> {
    const { type, fqn } = this.entity;
    const all = (await this.session.catalog.edgesOf(endOf(lastApplied), 'both')) ?? [];
    const edgesWhenRetired = { all, others: await othersEdges(this.session.ledger, all) };
    const unscheduled = await scheduledTests(this.session, this.entity);
    const plan = simplePlan('delete', {
      ...lastApplied,
      retired: true,
      retiredFor: reason,
      edgesWhenRetired,
      unscheduled,
    });
    await this.lock.commit([
      plans.put(await withNotices(this.session, plan, { before: { observed, lastApplied }, doc: observed })),
    ]);
    await this.session.catalog.softDelete(type, observed);
    this.session.memory.delete(entityKey(this.entity));
    const removes = removedEntity(this.session.config, { observed, lastApplied }, edgesWhenRetired);
    this.session.report({ action: 'delete', type, name: fqn, details: [reason], removes });
    return this.look();
  }

  async restore({ observed, lastApplied }: Present): Promise<Present | undefined> {
    const { type, fqn } = this.entity;
    const dropped = (await this.tables()).filter((table) => table.deleted);
    const unscheduled = lastApplied.unscheduled ?? 'unknown';
    const plan = { ...simplePlan('restore', { ...lastApplied, retiredFor: undefined, unscheduled }), dropped };
    await this.lock.commit([plans.put(await withNotices(this.session, plan, { doc: observed }))]);
    await this.session.catalog.restore(type, observed);
    this.session.memory.delete(entityKey(this.entity));
    this.session.report({ action: 'restore', type, name: fqn, details: [] });
    return this.look();
  }

  /** The server ignores a patch of untracked fields alone, so such a patch also increments our revision property. */
  private async storablePatch(observed: Entity, target: Partial<Entity>, mayMark: boolean): Promise<Patch | undefined> {
    const { type } = this.entity;
    const patch = patchBetween(type, observed, target);
    if (!patch || patch.tracked) return patch;
    const name = mayMark
      ? (await usableProperties(this.session, type, ['lakelineRevision'])).lakelineRevision
      : undefined;
    if (name === undefined) return undefined;
    const extension = { ...target.extension, [name]: Number(observed.extension?.[name] ?? 0) + 1 };
    return patchBetween(type, observed, { ...target, extension });
  }
}
