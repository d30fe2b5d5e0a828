import { type Checkpoint, checkpoints, readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { LedgerReader } from '../../shared/ledger/ledger.ts';
import type { Artifacts } from '../../shared/sources/dbt/artifacts.ts';
import type { Manifest } from '../../shared/sources/dbt/manifest.ts';
import { codeOf, type Node, nodesIn } from '../../shared/sources/dbt/node.ts';
import { relationKey } from '../../shared/sources/dbt/relation.ts';
import { digest, groupBy, sameJson } from '../../shared/util/collections.ts';
import { buildsOf } from './builds.ts';
import type { Compiled, Known } from './known.ts';
import type { Options, Project } from './project.ts';

export interface Header {
  /** The time of the newest manifest. */
  at: number;
  adapter: string;
  /** The folder of that manifest. */
  location?: string;
  options: Options;
  dates?: Dates | undefined;
  /** Nodes that have left the project, and whose claims may not be withdrawn yet. */
  left: string[];
}

/** A project as all its runs together show it. The order in which they came does not matter. */
export interface Memory extends Header {
  nodes: Map<string, Known>;
}

/** A stored node that is the same in the `manifest` shares that one's objects, or a large project would be held twice. */
export async function recall(ledger: LedgerReader, project: Project, manifest?: Manifest): Promise<Memory | undefined> {
  const header = await readCheckpoint<Header>(ledger, headerKey(project));
  if (!header) return undefined;
  const nodes = new Map<string, Known>();
  const current = new Map((manifest ? nodesIn(manifest) : []).map((node) => [node.id, node]));
  for await (const { state } of ledger.scan(checkpoints, nodeKey(project, ''))) {
    const known = state as Known;
    const { id } = known.node;
    const [node, sql] = [current.get(id), manifest?.entries.get(id)?.compiled_code];
    if (node && sameJson(node, known.node)) known.node = node;
    if (known.compiled && known.compiled.sql === sql) known.compiled.sql = sql;
    nodes.set(id, known);
  }
  return { ...header, nodes };
}

/** Merges a run into the memory. The newest manifest decides which nodes exist; any run may fill in details. */
export function learn(before: Memory | undefined, artifacts: Artifacts, options: Options): Memory {
  const { manifest, sightings } = artifacts;
  const own = new Map(nodesIn(manifest).map((node) => [node.id, node]));
  const earlier = [...(before?.nodes.values() ?? [])];
  const isOlder = before !== undefined && manifest.at < before.at;
  const current = isOlder ? earlier.map(({ node }) => node) : [...own.values()];
  // A model may change its name and keep its table.
  const byRelation = groupBy(earlier, ({ node }) => keyOf(node));
  const results = groupBy(artifacts.results, ({ id }) => id);

  const nodes = current.map((node): [string, Known] => {
    const { id, relation } = node;
    const namesakes = relation ? (byRelation.get(keyOf(node)) ?? []) : [];
    const ownNode = own.get(id);
    const ownResults = results.get(id) ?? [];
    const builds =
      ownNode && keyOf(ownNode) === keyOf(node) ? ownResults.filter((one) => one.status === 'success') : [];
    const builtAt = Math.max(0, ...namesakes.map((one) => one.builtAt ?? 0), ...builds.map(({ at }) => at));
    const sql = manifest.entries.get(id)?.compiled_code;
    const stored = before?.nodes.get(id)?.compiled;
    const compiled: Compiled[] =
      sql && ownNode
        ? [{ at: manifest.at, sql, of: codeOf(ownNode) }]
        : ownResults.flatMap(({ at, sql }) =>
            sql && sql !== stored?.sql ? [{ at: Math.min(at, manifest.at), sql }] : [],
          );
    const sighted = [...namesakes.map((one) => one.sighting), relation && sightings?.(id, relation)];
    // A relation is listed without columns when dbt could not read them.
    const sighting = newest(sighted.filter((one) => one?.columns.length)) ?? newest(sighted);
    const last = before?.nodes.get(id);
    const isSameTable = (other: Node | undefined): other is Node => other !== undefined && keyOf(other) === keyOf(node);
    const versions = buildsOf(
      before && last && isSameTable(last.node)
        ? {
            ...last,
            compiled: stored,
            at: before.at,
            results: [],
            relationOf: (parent) => before.nodes.get(parent)?.node.relation,
          }
        : undefined,
      isSameTable(ownNode)
        ? {
            node: ownNode,
            at: manifest.at,
            compiled: newest(compiled),
            results: ownResults,
            relationOf: (parent) => own.get(parent)?.relation,
          }
        : undefined,
    );
    return [
      id,
      { node, sighting, compiled: newest([stored, ...compiled]), builtAt: builtAt || undefined, ...versions },
    ];
  });
  const header = isOlder
    ? before
    : { at: manifest.at, adapter: manifest.adapter, location: artifacts.location, options };
  return withNodes(before, header, new Map(nodes));
}

/** Reduces another environment's memory to its nodes, which show what claims there are to replace or withdraw. */
export function onlyNodesOf(memory: Memory): Memory {
  return {
    ...memory,
    at: 0,
    dates: undefined,
    nodes: new Map([...memory.nodes].map(([id, { node }]) => [id, { node }])),
  };
}

export function withNodes(before: Memory | undefined, header: Omit<Header, 'left'>, nodes: Memory['nodes']): Memory {
  const left = [...(before?.left ?? []), ...(before?.nodes.keys() ?? [])].filter((id) => !nodes.has(id));
  return { ...header, nodes, left };
}

/** Prefers SQL compiled from the current code, then our own rendering, then SQL compiled from other code. */
export function sqlOf({ node, compiled }: Known): string | undefined {
  return compiled?.of === codeOf(node) ? compiled.sql : (node.renderedSql ?? compiled?.sql);
}

/** The checkpoint writes that turn the stored memory `before` into the given memory. The header and removals are first. */
export function memoryWrites(project: Project, before: Memory | undefined, { nodes, ...header }: Memory): Checkpoint[] {
  const changed = [...nodes].filter(([id, known]) => !sameJson(known, before?.nodes.get(id)));
  return [
    { key: headerKey(project), state: header },
    ...header.left.map((id) => ({ key: nodeKey(project, id), state: undefined })),
    ...changed.map(([id, state]) => ({ key: nodeKey(project, id), state })),
  ];
}

/** In a tie, the later item in the list wins. */
function newest<Timed extends { at: number }>(all: (Timed | undefined)[]): Timed | undefined {
  return all.reduce((best, one) => (one && one.at >= (best?.at ?? one.at) ? one : best), undefined);
}

function keyOf({ relation }: Node): string {
  return relation ? relationKey(relation) : '';
}

export function headerKey({ key }: Pick<Project, 'key'>): string {
  return `dbt project ${digest(key)}`;
}

export function nodeKey({ key }: Pick<Project, 'key'>, id: string): string {
  return `dbt node ${digest(key)} ${id}`;
}

/** What a project needs in order to date its next files. */
export interface Dates {
  /** The stated date of the newest correctly dated manifest, and when that manifest was stored. */
  statedAt: number;
  storedAt: number;
  /** The guessed time of each misdated file. Kept by file id, since a copy may be stored after the date has passed. */
  guesses: { id: string; at: number }[];
}
