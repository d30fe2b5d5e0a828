import type { Checkpoint } from '../../shared/claims/checkpoint.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import { hiveDataset } from '../../shared/claims/dataset.ts';
import type { Problem } from '../../shared/claims/problems.ts';
import type { Context } from '../../shared/function.ts';
import { excludedBy, isScratchName } from '../../shared/resolver/exclusions.ts';
import { coveringLocation, coveringTable } from '../../shared/resolver/selection.ts';
import { Forbidden, folderOf, type Loaded, type Name } from '../../shared/sources/iceberg/catalog.ts';
import type { Described } from '../../shared/sources/iceberg/content.ts';
import { type Key, type Place, placeIn } from '../../shared/sources/iceberg/names.ts';
import { unreadProblem } from '../../shared/tracking/decide.ts';
import { folderCheckpoints } from '../../shared/tracking/folders.ts';
import type { Entry } from '../../shared/tracking/memory.ts';
import { describeKey, type Source } from '../../shared/tracking/source.ts';
import { messageOf, PartlyUnavailable, Suspect } from '../../shared/util/errors.ts';
import { type Followed, METASTORE } from './followed.ts';

/** What a name holds now. `unknown`: it could not be read, which is noted among the reader's failures. */
export type Reading = Entry | 'unchanged' | 'absent' | 'unknown';

export interface Failure {
  key: Key;
  subject: string;
  error: unknown;
  problem: Problem;
}

/** One run's reads of one catalog. A name that cannot be read stops no other; an outage is thrown. */
export class Reader {
  readonly source: Source;
  /** By `idOfName`. */
  readonly failures: Map<string, Failure> = new Map();
  /** How often a name was found empty, or with another table than at its last read. */
  handovers: number = 0;
  private readonly holders: Map<string, string | undefined> = new Map();
  private readonly described: WeakMap<Entry, Described> = new WeakMap();

  constructor(
    readonly context: Context,
    readonly followed: Followed,
  ) {
    const { prefix, where, name } = followed;
    const { metastore } = context.clients;
    this.source = {
      prefix,
      family: prefix,
      where,
      read: (entry): Promise<Described> => this.describe(entry),
      // Each name has its own scope: a rename keeps the folder, and a new table of the old name gets it too.
      aliasScope: (location, dataset): string => `${prefix} location ${location} ${dataset}`,
      checkpointsFor: (id, entry): Checkpoint[] => folderCheckpoints(prefix, id, entry),
      isTakenOver: async ([database = '', table = '']): Promise<boolean> =>
        name === METASTORE &&
        (await metastore?.tableNamed(database, table)) !== undefined &&
        (await metastore?.icebergTables([database, table]))?.length === 0,
    };
  }

  placeOf({ key, type }: Name): Place {
    return placeIn(this.followed.namespace, this.followed.database, key, type);
  }

  /** Why a name is not worth a request. Those that we track are read all the same, and the engine leaves them out. */
  whyLeftOut(name: Name): string | undefined {
    const { config } = this.context.clients;
    const fqn = `${this.followed.database}.${this.placeOf(name).seat}`;
    const pattern =
      coveringTable(config, { type: name.type === 'NAMESPACE' ? 'databaseSchema' : 'table', fqn }) ??
      coveringLocation(config.exclude, name.pointer && folderOf(name.pointer));
    if (pattern !== undefined) return excludedBy(pattern);
    return name.type !== 'NAMESPACE' && isScratchName(name.key.at(-1) ?? '') ? 'it is a scratch table' : undefined;
  }

  async read(name: Name, last?: Entry): Promise<Reading> {
    const load = (): Promise<Loaded | 'unchanged' | undefined> => this.followed.catalog.load(name, last);
    let loaded: Loaded | 'unchanged' | undefined;
    try {
      loaded = await load().catch((error: unknown) => (error instanceof Suspect ? load() : Promise.reject(error)));
    } catch (error) {
      if (error instanceof PartlyUnavailable) throw error;
      this.noteFailure(name, error);
      return 'unknown';
    }
    this.failures.delete(idOfName(name));
    this.noteHolder(idOfName(name), (loaded === 'unchanged' ? last : loaded)?.content.id);
    if (loaded === undefined || loaded === 'unchanged') return loaded ?? 'absent';
    const { content, described, etag } = loaded;
    const sameAs = await this.sameAs(name.key, loaded);
    const entry = { key: name.key, content, etag, sameAs, ...this.placeOf({ key: name.key, type: content.type }) };
    this.described.set(entry, described);
    return entry;
  }

  private noteHolder(name: string, holder: string | undefined): void {
    if (this.holders.has(name) ? this.holders.get(name) !== holder : holder === undefined) this.handovers++;
    this.holders.set(name, holder);
  }

  private noteFailure(name: Name, error: unknown): void {
    if (this.whyLeftOut(name)) return;
    const subject = describeKey(this.source, name.key);
    const problem =
      error instanceof Forbidden ? hiddenProblem(subject, error) : unreadProblem(subject, messageOf(error));
    this.failures.set(idOfName(name), { key: name.key, subject, error, problem });
  }

  /** UniForm's table is its Delta log's, and a REST catalog may stand in front of our own metastore. */
  private async sameAs(key: Key, { content, described }: Loaded): Promise<Dataset | undefined> {
    const { config, metastore } = this.context.clients;
    if (described.kind === 'table' && described.isUniForm) return described.location;
    const [database, table, deeper] = key;
    if (content.type === 'NAMESPACE' || this.followed.name === METASTORE || !config.iceberg.metastore) return undefined;
    if (!metastore || database === undefined || table === undefined || deeper !== undefined) return undefined;
    const [own] = await metastore.icebergTables([database, table]);
    const isSame = own && folderOf(own.metadataLocation) === folderOf(content.metadataLocation);
    return isSame ? hiveDataset(database, table) : undefined;
  }

  /** An entry from the ledger, which only shares its name with one that has changed, is loaded again. */
  private async describe(entry: Entry): Promise<Described> {
    const known = this.described.get(entry);
    if (known) return known;
    const loaded = await this.followed.catalog.load(nameOf(entry));
    if (typeof loaded === 'object' && loaded.content.id === entry.content.id) return loaded.described;
    throw new Error('It has left this name');
  }
}

export function nameOf({ key, content }: Entry): Name {
  return { key, type: content.type };
}

/** Tables and views share their names, and namespaces have their own. */
export function idOfName({ key, type }: Name): string {
  return JSON.stringify([type === 'NAMESPACE', key]);
}

export function hiddenProblem(subject: string, error: unknown): Problem {
  return {
    cause: 'refused',
    message: `${subject} cannot be read: ${messageOf(error)}. The catalog keeps what it had`,
    fix: 'Let Lakeline read it, or list it under exclude.tables',
  };
}
