import type { ChangeEvent } from './change-events.ts';
import { notFound } from './errors.ts';
import { Edges, Groups, Words } from './indexes.ts';
import type { CustomProperty, Entity, Reference, Row, SandboxOptions, TimedRecord, User } from './model.ts';
import { normalize, uuidFrom } from './names.ts';
import type { Version } from './releases.ts';

export type Include = 'non-deleted' | 'deleted' | 'all';

export const SEARCH_LAG_MS = 1000;
export const SEARCH_FIELDS = ['fullyQualifiedName', 'locationPath', 'fullPath'];
const NOT_SEARCHED = ['testCase', 'testSuite', 'testDefinition', 'pipeline'];

/** Everything that the sandbox holds. Stored entities are replaced, never changed in place. */
export class Store {
  readonly edges = new Edges();
  readonly events: ChangeEvent[] = [];
  readonly subscriptions = new Set<Row>();
  readonly sessions = new Map<string, { user: User; expiresAt: number }>();
  /** Definitions by entity type. */
  readonly customProperties = new Map<string, CustomProperty[]>();
  /** Definitions that the second replica has not heard of, as `type.name`. */
  readonly unannouncedProperties = new Set<string>();
  private readonly byId = new Map<string, Row>();
  private readonly byName = new Map<string, Row>();
  private readonly byType = new Groups<string, Row>();
  private readonly byParent = new Groups<Row | undefined, Row>();
  private readonly listings = new Map<string, Row[]>();
  private readonly words = new Words();
  private readonly arrivals = new Map<Row, number>();
  private readonly series = new Map<string, TimedRecord[]>();
  private clockOffsetMs = 0;
  private idsIssued = 0;

  version: Version;

  constructor(readonly options: SandboxOptions) {
    this.version = options.version ?? '1.12';
  }

  now(): number {
    return Date.now() + this.clockOffsetMs;
  }

  advanceClock(ms: number): void {
    this.clockOffsetMs += ms;
  }

  /** Gives the function that puts entities, edges, records and custom properties back as they are now. */
  backUp(): () => void {
    const rows = this.everything().map((row) => ({ row, saved: { ...row, history: [...row.history] } }));
    const maps: Map<string, unknown>[] = [this.edges, this.series, this.customProperties];
    const copies = maps.map((map) => [...map].map(([key, value]) => [key, shallowCopy(value)] as const));
    return (): void => {
      for (const map of [...maps, this.byId, this.byName, this.byType, this.byParent, this.listings]) map.clear();
      for (const { row, saved } of rows) this.insert(Object.assign(row, saved));
      for (const [index, map] of maps.entries()) for (const [key, value] of copies[index] ?? []) map.set(key, value);
    };
  }

  /** Ids look random but repeat from one sandbox to the next, so that a seeded test replays exactly. */
  newId(): string {
    return uuidFrom(String(this.idsIssued++));
  }

  insert(row: Row): void {
    if (row.kind.type === 'eventsubscription') this.subscriptions.add(row);
    this.byId.set(row.entity.id, row);
    this.byName.set(`${row.kind.type} ${row.entity.fullyQualifiedName}`, row);
    this.byType.add(row.kind.type, row);
    this.byParent.add(row.parent, row);
    this.listings.delete(row.kind.type);
    if (!this.arrivals.has(row)) this.arrivals.set(row, this.arrivals.size);
    this.save(row, row.entity);
  }

  save(row: Row, entity: Entity): void {
    const at = this.now();
    const visible = row.indexed.findLastIndex((state) => state.at + SEARCH_LAG_MS <= at);
    row.entity = entity;
    row.indexed = [...row.indexed.slice(Math.max(visible, 0)), { at, entity }];
    for (const field of NOT_SEARCHED.includes(row.kind.type) ? [] : SEARCH_FIELDS) {
      if (typeof entity[field] === 'string') this.words.add(row, entity[field]);
    }
  }

  remove(row: Row): void {
    this.subscriptions.delete(row);
    this.byType.get(row.kind.type)?.delete(row);
    this.byParent.get(row.parent)?.delete(row);
    this.listings.delete(row.kind.type);
    this.byId.delete(row.entity.id);
    this.byName.delete(`${row.kind.type} ${row.entity.fullyQualifiedName}`);
  }

  findById(id: string): Row | undefined {
    return this.byId.get(id);
  }

  findByName(type: string, fqn: string): Row | undefined {
    return this.byName.get(`${type} ${normalize(fqn)}`);
  }

  withId(type: string, id: string, include: Include = 'non-deleted'): Row {
    const row = this.findById(id);
    if (row?.kind.type !== type || !isIncluded(row, include)) throw notFound(type, id);
    return row;
  }

  named(type: string, fqn: string, include: Include = 'non-deleted'): Row {
    const row = this.findByName(type, fqn);
    if (!row || !isIncluded(row, include)) throw notFound(type, fqn);
    return row;
  }

  everything(): Row[] {
    return [...this.byId.values()];
  }

  all(type: string): Row[] {
    return this.byType.of(type);
  }

  /** In the order of a listing. */
  byPosition(type: string): readonly Row[] {
    const rows =
      this.listings.get(type) ??
      this.all(type)
        .map((row) => ({ row, position: positionOf(row) }))
        .sort((left, right) => (left.position < right.position ? -1 : 1))
        .map(({ row }) => row);
    this.listings.set(type, rows);
    return rows;
  }

  /** At least the rows that a search for this pattern finds, oldest first. */
  searchable(type: string, pattern: string): Row[] {
    const candidates = this.words.candidates(pattern);
    if (!candidates) return this.all(type);
    return [...candidates]
      .filter((row) => this.byType.get(type)?.has(row))
      .sort((left, right) => Number(this.arrivals.get(left)) - Number(this.arrivals.get(right)));
  }

  childrenOf(parent: Row): Row[] {
    return this.byParent.of(parent);
  }

  /** The live list of an entity's records of one sort, in order of arrival. */
  records(row: Row, sort: string): TimedRecord[] {
    const key = `${row.entity.id} ${sort}`;
    const records = this.series.get(key) ?? [];
    this.series.set(key, records);
    return records;
  }

  newestFirst(row: Row, sort: string): TimedRecord[] {
    return this.records(row, sort)
      .toReversed()
      .sort((left, right) => right.timestamp - left.timestamp);
  }
}

function shallowCopy(value: unknown): unknown {
  return Array.isArray(value) ? [...value] : { ...(value as object) };
}

export function positionOf({ entity }: Row): string {
  return `${entity.name}\n${entity.id}`;
}

export function isIncluded(row: Row, include: Include): boolean {
  return include === 'all' || row.entity.deleted === (include === 'deleted');
}

export function referenceTo({ kind, entity }: Row): Reference {
  const { id, name, fullyQualifiedName, displayName, deleted } = entity;
  return { id, type: kind.type, name, fullyQualifiedName, displayName: displayName ?? name, deleted };
}
