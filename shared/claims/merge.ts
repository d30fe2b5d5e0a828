import type { SourceColumn } from '../catalog/columns/source-column.ts';
import type { PropertyValues } from '../catalog/properties.ts';
import { byText, canonicalJson, groupBy, unique } from '../util/collections.ts';
import type { ColumnPath, EdgeFact, Exists, Fact, Job, Source, Structure, TableFormat, TagChoice } from './claim.ts';
import { earlierTables } from './earlier-tables.ts';
import { type Gathered, ofKind } from './gather.ts';

export type Existence =
  | {
      state: 'exists';
      source: Source;
      format?: TableFormat;
      location?: string;
      identity?: string;
      commit?: string;
      writtenAt?: number;
      formerly?: Exists['formerly'];
    }
  | {
      state: 'gone';
      source: Source;
      at: number;
      identity?: string;
      replayed: boolean;
      /** No source ever reported that the table existed, so this is no reason to delete an entity. */
      unseen?: true;
    };

export interface Placed {
  /** Empty for the entity itself. */
  column: ColumnPath;
  /** When the column had this path. Omitted for storage, whose names are always current. */
  asOf?: number;
  by?: Source;
  scope?: string;
  /** `column` is a pattern. */
  loose?: true;
}

/** What an entity should be: a pure function of the facts about its datasets, in any order. */
export interface Desired {
  existence?: Existence;
  /** `wholeAt` is the time of the whole schema that the structure builds on, if there is one. */
  structure?: Omit<Gathered<Structure>, 'covers'> & { wholeAt?: number };
  /** Storage has claimed something about the table, even if only that it is gone. */
  inStorage?: true;
  properties: PropertyValues;
  extension: Record<string, unknown>;
  model?: Extract<Fact, { kind: 'model' }>;
  /** Descriptions and tags are both ordered strongest first. */
  descriptions: (Placed & { text: string; overwrite?: true })[];
  tags: (Placed & { tag: TagChoice; origin?: string })[];
  owners?: { names: string[]; spellings?: string[]; overwrite?: true; source: Source };
  domain?: string;
  dataProducts: string[];
  tasks?: Job['tasks'];
}

/** The lowest number wins. A new `Source` does not compile until it has both ranks. */
type Ranks = Record<Source, number>;
const STRUCTURE_RANKS: Ranks = { storage: 1, dbt: 2, openlineage: 3, govern: 4, propagate: 5 };
const TEXT_RANKS: Ranks = { govern: 1, dbt: 2, storage: 3, openlineage: 4, propagate: 5 };

export function merge(gathered: Gathered[]): Desired {
  const facts = sinceLastDrop(gathered.filter(({ kind }) => kind !== 'edge'));
  const [byStructure, byTextRank] = [ranked(facts, STRUCTURE_RANKS), ranked(facts, TEXT_RANKS)];
  const [job] = ofKind(byStructure, 'job');
  return {
    existence: existenceIn(byStructure),
    structure: structureIn(ofKind(byStructure, 'structure')),
    inStorage: facts.some(({ source, kind }) => source === 'storage' && kind !== 'alias') || undefined,
    properties: Object.assign(
      {},
      ...ofKind(byStructure, 'properties')
        .reverse()
        .map((fact) => fact.values),
    ),
    extension: Object.assign(
      {},
      ...ofKind(byTextRank, 'extension')
        .reverse()
        .map((fact) => fact.values),
    ),
    model: ofKind(byStructure, 'model')[0],
    descriptions: byTextRank.flatMap(descriptionsIn),
    tags: ofKind(byTextRank, 'tag').map((fact) => ({
      ...placed(fact, fact.column),
      tag: fact.tag,
      origin: fact.origin,
    })),
    owners: ofKind(byTextRank, 'owners')[0],
    domain: ofKind(byTextRank, 'domain')[0]?.name,
    dataProducts: unique(ofKind(byTextRank, 'dataProduct').map((fact) => fact.name)),
    tasks: job?.tasks,
  };
}

export function existenceOf(facts: Gathered[]): Existence | undefined {
  return existenceIn(ranked(only(facts, 'exists', 'gone', 'model'), STRUCTURE_RANKS));
}

/** The edges that should lead into an entity, strongest first. */
export function edgesIn(facts: Gathered[]): Gathered<EdgeFact>[] {
  const standing = sinceLastDrop(only(facts, 'edge', 'exists', 'gone', 'model'));
  return withoutNeedlessFallbacks(ofKind(ranked(standing, TEXT_RANKS), 'edge'));
}

function only(facts: Gathered[], ...kinds: Fact['kind'][]): Gathered[] {
  return facts.filter((fact) => kinds.includes(fact.kind));
}

/** Sorts by source rank, then narrowest and newest first, then by scope. A dbt source ranks below the model that builds its table. */
function ranked(facts: Gathered[], ranks: Ranks): Gathered[] {
  const readers = new Set(
    ofKind(facts, 'model').flatMap(({ model, scope }) => (model.resourceType === 'source' ? [scope] : [])),
  );
  return facts.toSorted(
    (one, other) =>
      ranks[one.source] - ranks[other.source] ||
      Number(readers.has(one.scope)) - Number(readers.has(other.scope)) ||
      breadthOf(one) - breadthOf(other) ||
      other.at - one.at ||
      byText(one.scope, other.scope) ||
      byText(one.kind, other.kind) ||
      byText(textOf(one), textOf(other)),
  );
}

/** 0 for a fact that names its subject. Of two patterns, the one that spells out more is the narrower. */
function breadthOf(fact: Gathered): number {
  if (fact.tables === undefined && !fact.loose) return 0;
  const breadth = (name = ''): number => (name.includes('*') ? 1 / (1 + name.replace(/[*.]/g, '').length) : 0);
  return breadth(fact.tables) + ('column' in fact ? breadth(fact.column?.join('.')) : 0);
}

const texts = new WeakMap<Gathered, string>();

/** Cached, since a dbt model's descriptions all tie and the sort would serialize each of them many times. */
function textOf(fact: Gathered): string {
  const text = texts.get(fact) ?? canonicalJson(fact);
  texts.set(fact, text);
  return text;
}

/** Removes what runs reported before a table was dropped or replaced: it is not true of the next table of that name. */
function sinceLastDrop(facts: Gathered[]): Gathered[] {
  const drops = ofKind(facts, 'gone').filter((gone) => gone.source === 'openlineage' && gone.renamedAt !== gone.at);
  if (drops.length === 0 && !facts.some(({ renamedAt }) => renamedAt)) return facts;
  const lives = earlierTables(facts);
  // A table that was renamed to this name is affected only by drops that came after the rename.
  const predates = (fact: Gathered, drop: Gathered): boolean =>
    (fact.dataset === drop.dataset ? fact.at : (lives.get(fact.dataset)?.arrivedAt ?? fact.at)) <= drop.at;
  const isOver = (fact: Gathered): boolean =>
    lives.get(fact.dataset)?.isReplaced || drops.some((drop) => predates(fact, drop));
  return facts.filter((fact) => fact.source !== 'openlineage' || fact.kind === 'gone' || !isOver(fact));
}

function existenceIn(facts: Gathered[]): Existence | undefined {
  const sightings = ofKind(facts, 'exists');
  const [strongest] = sightings;
  const format = sightings.find((fact) => fact.format)?.format;
  const gone = ofKind(facts, 'gone').find((fact) => {
    if (strongest?.source === 'storage') return false;
    if (fact.unseen) return fact.unseen === format;
    // Whatever a run says, a Delta or Iceberg table is there only if its storage has it.
    const newest = Math.max(...sightings.map((sighting) => sighting.at));
    return (
      fact.at >= newest ||
      (fact.source === 'storage' && (strongest?.format !== undefined || strongest?.source === 'dbt'))
    );
  });
  if (gone) {
    return { state: 'gone', source: gone.source, at: gone.at, identity: gone.identity, replayed: !!gone.replayed };
  }
  const [unseen] = ofKind(facts, 'gone');
  if (!strongest)
    return unseen && { state: 'gone', source: unseen.source, at: unseen.at, replayed: false, unseen: true };
  return {
    state: 'exists',
    source: strongest.source,
    format,
    // Ignore locations from before a rename, since a managed table's folder moves with its name.
    location: sightings.find((fact) => fact.location && !fact.renamedAt)?.location,
    identity: strongest.identity,
    commit: strongest.commit,
    formerly: strongest.formerly,
    writtenAt: sightings.find((fact) => fact.written)?.at,
  };
}

/** The newest whole schema plus the columns that newer partial ones add; without one, every column a run touched. */
function structureIn(facts: Gathered<Structure>[]): Desired['structure'] {
  const seen = facts.filter((fact) => fact.covers !== 'names');
  const usable = seen.some((fact) => fact.covers === 'whole')
    ? seen
    : [...seen, ...facts.filter((fact) => fact.covers === 'names')];
  const [strongest] = usable;
  if (!strongest) return undefined;
  const own = usable.filter((fact) => fact.source === strongest.source);
  const whole = own.findIndex((fact) => fact.covers === 'whole');
  const oldestFirst = (whole < 0 ? own : own.slice(0, whole + 1)).reverse();
  const versions = groupBy(
    oldestFirst.flatMap((fact) => fact.columns),
    (column) => (oldestFirst.length > 1 ? column.name.toLowerCase() : column.name),
  );
  const columns = [...versions.values()].map((all) => all.findLast((one) => one.dataType !== 'UNKNOWN') ?? all[0]);
  return { ...strongest, columns, wholeAt: own[whole]?.at };
}

function placed(fact: Gathered, column: ColumnPath = []): Placed {
  const { source, scope, at, loose } = fact;
  return source === 'storage' ? { column, scope } : { column, scope, asOf: at, by: source, loose };
}

function descriptionsIn(fact: Gathered): Desired['descriptions'] {
  if (fact.kind === 'description')
    return [{ ...placed(fact, fact.column), text: fact.text, overwrite: fact.overwrite }];
  const comments = (columns: SourceColumn[], parent: ColumnPath): Desired['descriptions'] =>
    columns.flatMap(({ name, description, children = [] }) => [
      ...(description ? [{ ...placed(fact, [...parent, name]), text: description }] : []),
      ...comments(children, [...parent, name]),
    ]);
  return fact.kind === 'structure' ? comments(fact.columns, []) : [];
}

function withoutNeedlessFallbacks(edges: Gathered<EdgeFact>[]): Gathered<EdgeFact>[] {
  const linked = new Set(edges.filter((edge) => !edge.fallback).map((edge) => edge.pipeline));
  return edges.filter((edge) => !edge.fallback || !linked.has(edge.from));
}
