import { entityKey } from '../catalog/entities.ts';
import { joinFqn, safeName } from '../catalog/fqn.ts';
import {
  type Dataset,
  describeDataset,
  HIVE,
  isLocation,
  type ParsedDataset,
  parseDataset,
  tableCatalogOf,
} from '../claims/dataset.ts';
import { datasetAt, type Gathered, gather, ofKind, renamesOf } from '../claims/gather.ts';
import { existenceOf } from '../claims/merge.ts';
import { mentionsOf } from '../claims/store.ts';
import type { LedgerReader } from '../ledger/ledger.ts';
import type { MetastoreTable } from '../metastore/metastore.ts';
import { unique } from '../util/collections.ts';
import { type Binding, bindings } from './binding.ts';
import { candidatesAt, hasDeltaLog } from './by-location.ts';
import { candidateJob, candidateNamed } from './by-name.ts';
import { CatalogNames } from './catalog-names.ts';
import { excludedBy, whyDatasetLeftOut } from './exclusions.ts';
import {
  bind,
  type Candidate,
  type Resolution,
  type ResolveRequest,
  type Sources,
  type TableNamings,
} from './request.ts';
import { ICEBERG_REST } from './rest-catalogs.ts';
import { firstFree, isInStorage, keepsEntity } from './rivals.ts';
import { locationRuleFor, namespaceRuleFor } from './rules.ts';
import { METASTORE_SCHEMES } from './schemes.ts';
import { coveringLocation, coveringTable } from './selection.ts';
import { locationsOf, successorOf } from './successors.ts';

/** Bindings that are decided but not stored yet. */
type Decided = ReadonlyMap<Dataset, Binding>;

/** Whether bindings that rest on a catalog look-up are checked against the catalog again. */
export type AskAgain = boolean | ((dataset: Dataset) => boolean);

/** Names datasets by evidence, strongest first. It only reads, and asks the catalog each question once. */
export class Resolver {
  readonly catalog: CatalogNames;
  private ledger: LedgerReader;
  private readonly metastoreAnswers: Map<string, Promise<MetastoreTable[]>> = new Map();

  private readonly following: Set<Dataset> = new Set();

  constructor(
    private readonly sources: Sources & { namings: TableNamings },
    private readonly askAgain: AskAgain,
    /** Facts to use in addition to the stored ones. */
    private readonly assumed: Gathered[] = [],
  ) {
    this.catalog = new CatalogNames(sources.catalog, sources.listed);
    this.ledger = sources.ledger;
  }

  /** Switches to another view of the ledger. Cached catalog answers are kept. */
  readFrom(ledger: LedgerReader): void {
    this.ledger = ledger;
  }

  async resolve(dataset: Dataset, decided: Decided = new Map()): Promise<Resolution> {
    const request = await this.requestFor(dataset, decided);
    const reason = await whyDatasetLeftOut({ ...this.sources, ledger: this.ledger }, request);
    if (reason) return { excluded: reason, unbinds: 'excluded' };
    const resolution = await this.name(request, decided);
    // A dropped table stays dropped: excluding its name does not undo what its source reported.
    const isDropped = request.bound && request.existence?.state === 'gone';
    const pattern = resolution.binding && !isDropped && coveringTable(request.config, resolution.binding.entity);
    return pattern ? { excluded: excludedBy(pattern), unbinds: 'excluded' } : resolution;
  }

  private async name(request: ResolveRequest, decided: Decided): Promise<Resolution> {
    const { dataset, existence, bound } = request;
    const parsed = parseDataset(dataset);
    if (parsed.kind === 'former') return this.afterRename(request, parsed, decided);
    if (existence?.state === 'gone' && !isInDoubt(request)) {
      const moved = await this.afterMove(request, dataset, decided);
      // A table that is gone follows its log if that moved. Otherwise it keeps its binding, as its evidence is gone.
      if (moved) return moved;
      if (bound) return { binding: bound };
    }
    if (parsed.kind === 'location')
      return firstFree(request, parsed.location, (candidate) => this.rivalsFor(candidate, decided));
    if (parsed.kind === 'job') return candidateJob(request, parsed.namespace, parsed.name, [...decided.values()]);
    const followed = (await this.asSameTable(request, decided)) ?? (await this.afterItsLog(request, decided));
    return followed ?? candidateNamed(request, parsed.namespace, parsed.name);
  }

  /** A REST catalog's table that is also a Delta table, once its log has been read, or also the metastore's. */
  private async asSameTable(request: ResolveRequest, decided: Decided): Promise<Candidate | undefined> {
    const sameAs = ofKind(request.facts, 'exists').find((fact) => fact.sameAs)?.sameAs;
    if (sameAs === undefined || tableCatalogOf(request.dataset) !== ICEBERG_REST) return undefined;
    if (isLocation(sameAs) && !hasDeltaLog(await gather(this.ledger, [sameAs]))) return undefined;
    const binding = decided.get(sameAs) ?? (await this.resolve(sameAs, decided)).binding;
    const because = `it is the same table as ${describeDataset(sameAs)}`;
    return binding && bind(request, binding.entity, 'name', because, binding.serviceType);
  }

  private async afterRename(
    request: ResolveRequest,
    former: Extract<ParsedDataset, { kind: 'former' }>,
    decided: Decided,
  ): Promise<Resolution> {
    const { dataset, bound } = request;
    const renames = await renamesOf(this.ledger, [former.dataset]);
    const rename = renames.findLast(({ to, turn }) => to === former.renamedTo && turn === former.turn);
    if (!rename) {
      // If the rename was withdrawn, the table goes back to its old name. If later renames superseded it, forget it.
      const isOld = renames.some(({ at }) => at >= (bound?.renamedAt ?? 0));
      const home =
        bound?.renamedAt === undefined || isOld ? undefined : (await this.resolve(former.dataset, decided)).binding;
      return home
        ? bind(request, home.entity, 'name', 'its rename was withdrawn', home.serviceType)
        : { forgets: true };
    }
    const [present, rival] = await mentionsOf(this.ledger, 'live', rename.identity ? [rename.identity] : []);
    // A table that was dropped after the rename keeps its entity, whatever the new name means by now.
    if (rename.identity && !present && bound?.renamedAt === rename.at) return { binding: bound };
    const { binding, ...rest } =
      present && !rival ? await this.resolve(present.dataset, decided) : await request.follow(rename.to, rename.at + 1);
    const because = `it was renamed to ${describeDataset(rename.to)}`;
    return binding
      ? { binding: { ...binding, dataset, evidence: 'name', because, renamedAt: rename.at } }
      : { ...rest, displaces: undefined };
  }

  /** A name whose Delta log has moved follows the log, unless a run has used the name since. */
  private async afterItsLog(request: ResolveRequest, decided: Decided): Promise<Candidate | undefined> {
    const { dataset, existence, facts } = request;
    if (existence?.state !== 'exists' || !existence.location || this.following.has(dataset)) return undefined;
    const log = existenceOf(await gather(this.ledger, [existence.location]));
    if (log?.state !== 'gone' || facts.some((fact) => fact.at > log.at)) return undefined;
    // Guards against recursion: the new location may resolve through this same name.
    this.following.add(dataset);
    try {
      return await this.afterMove(request, existence.location, decided);
    } finally {
      this.following.delete(dataset);
    }
  }

  /** Resolves to the entity of the location that this location's log has moved to. */
  private async afterMove(
    request: ResolveRequest,
    location: string,
    decided: Decided,
  ): Promise<Resolution | undefined> {
    const gone = ofKind(await gather(this.ledger, [location]), 'gone').find(({ identity }) => identity);
    const successor = gone && (await successorOf(this.ledger, gone, request.bound?.evidence !== 'path'));
    const followed = request.bound?.evidence === 'moved' && request.dataset === location;
    if (successor === undefined) {
      // If only the old location is still known, the one that it moved to was forgotten, so forget this binding too.
      const known = followed && gone?.identity ? await locationsOf(this.ledger, gone.identity) : undefined;
      return known?.length === 1 ? { forgets: true } : undefined;
    }
    const { binding, excluded } = decided.has(successor)
      ? { binding: decided.get(successor), excluded: undefined }
      : await this.resolve(successor, decided);
    if (excluded && followed) return { excluded, unbinds: 'excluded' };
    return binding && bind(request, binding.entity, 'moved', `its log moved to ${successor}`, binding.serviceType);
  }

  private async rivalsFor(candidate: Binding, decided: Decided): Promise<{ dataset: Dataset; keeps: boolean }[]> {
    const key = entityKey(candidate.entity);
    const stored = await this.ledger.inGroups(bindings, [key]);
    const holders = [...stored.filter(({ dataset }) => !decided.has(dataset)), ...decided.values()]
      .filter(({ dataset, entity }) => entityKey(entity) === key && dataset !== candidate.dataset)
      .map(({ dataset }) => dataset);
    const rivals = [];
    for (const dataset of unique(holders).filter((holder) => parseDataset(holder).kind === 'location')) {
      const request = await this.requestFor(dataset, decided);
      if (!isInStorage(request)) continue;
      let keeps = false;
      for await (const { binding } of coveringLocation(request.config.exclude, dataset)
        ? []
        : candidatesAt(request, dataset)) {
        // A rival that cannot be resolved keeps its entity.
        if (!binding) keeps = true;
        else if (entityKey(binding.entity) !== key) continue;
        else keeps = keepsEntity(binding, candidate);
        break;
      }
      rivals.push({ dataset, keeps });
    }
    return rivals;
  }

  private async requestFor(dataset: Dataset, decided: Decided): Promise<ResolveRequest> {
    const { ledger } = this;
    const { config, metastore, namings } = this.sources;
    const [stored, bound] = await Promise.all([gather(ledger, [dataset]), ledger.get(bindings, dataset)]);
    const facts = [...stored, ...this.assumed.filter((fact) => fact.dataset === dataset)];
    return {
      dataset,
      facts,
      existence: existenceOf(facts),
      bound,
      askAgain: typeof this.askAgain === 'boolean' ? this.askAgain : this.askAgain(dataset),
      config,
      ledger,
      catalog: this.catalog,
      namings,
      metastoreTablesAt: async (location): Promise<MetastoreTable[] | undefined> => {
        if (!metastore) return undefined;
        const answer = this.metastoreAnswers.get(location) ?? metastore.tablesAt(location);
        this.metastoreAnswers.set(location, answer);
        return answer;
      },
      follow: async (name, at): Promise<Candidate> =>
        this.resolve(datasetAt(await renamesOf(ledger, [name]), name, at), decided),
    };
  }
}

/** Whether a gone dataset's binding may have been wrong: its rule has changed, or its metastore may not be ours. */
function isInDoubt({ dataset, bound, config }: ResolveRequest): boolean {
  const parsed = parseDataset(dataset);
  if (parsed.kind === 'name' && METASTORE_SCHEMES.test(parsed.namespace) && parsed.namespace !== HIVE) return true;
  if (bound?.evidence !== 'rule') return false;
  if (parsed.kind === 'name')
    return parsed.namespace.includes('://') && !namespaceRuleFor(config, parsed.namespace, parsed.name);
  const parts = locationRuleFor(config, dataset)?.parts ?? [];
  return joinFqn(parts.map(safeName)).toLowerCase() !== bound.entity.fqn.toLowerCase();
}
