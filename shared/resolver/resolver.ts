import { entityKey } from '../catalog/entities.ts';
import { type Dataset, describeDataset, parseDataset } from '../claims/dataset.ts';
import { datasetAt, type Gathered, gather, renamesOf } from '../claims/gather.ts';
import { existenceOf } from '../claims/merge.ts';
import { mentionsOf } from '../claims/store.ts';
import { unique } from '../collections.ts';
import type { Config } from '../config/schema.ts';
import type { LedgerReader } from '../ledger/ledger.ts';
import type { Problem } from '../problems.ts';
import { type Binding, bindings, EVIDENCE } from './binding.ts';
import { candidatesAt } from './by-location.ts';
import { candidateJob, candidateNamed } from './by-name.ts';
import { CatalogNames, type NameSource } from './catalog-names.ts';
import { bind, type Candidate, type Inquiry } from './inquiry.ts';
import type { Metastore, MetastoreTable } from './metastore.ts';
import { remedyFor } from './suggested-rules.ts';

export interface Sources {
  config: Config;
  ledger: LedgerReader;
  catalog: NameSource;
  metastore?: Metastore;
}

export interface Resolution extends Candidate {
  /** Tables that had the name on weaker evidence, and need another. */
  displaces?: Dataset[];
}

/** Answers that are not stored yet. */
type Decided = ReadonlyMap<Dataset, Binding>;

/** Names datasets by evidence, strongest first. It only reads, and asks the catalog each question once. */
export class Resolver {
  readonly catalog: CatalogNames;
  private ledger: LedgerReader;
  private readonly metastoreAnswers: Map<string, Promise<MetastoreTable[]>> = new Map();

  private readonly following: Set<Dataset> = new Set();

  constructor(
    private readonly sources: Sources,
    /** Whether answers that rest on the catalog's word are checked again. */
    private readonly askAgain: boolean | ((dataset: Dataset) => boolean),
    /** Facts to go by beside the stored ones. */
    private readonly assumed: Gathered[] = [],
  ) {
    this.catalog = new CatalogNames(sources.catalog);
    this.ledger = sources.ledger;
  }

  /** Goes by this view of the ledger from now on. What the catalog has answered stands. */
  readFrom(ledger: LedgerReader): void {
    this.ledger = ledger;
  }

  async resolve(dataset: Dataset, decided: Decided = new Map()): Promise<Resolution> {
    const inquiry = await this.inquiryInto(dataset, decided);
    const parsed = parseDataset(dataset);
    const { existence, bound } = inquiry;
    if (parsed.kind === 'former') {
      const renames = await renamesOf(this.ledger, [parsed.dataset]);
      const renamedAt = renames.findLast(({ to, turn }) => to === parsed.renamedTo && turn === parsed.turn)?.at;
      // The rename was withdrawn.
      if (renamedAt === undefined) return { binding: bound };
      const { binding, problem } = await inquiry.follow(parsed.renamedTo, renamedAt + 1);
      const because = `it was renamed to ${describeDataset(parsed.renamedTo)}`;
      return binding ? { binding: { ...binding, dataset, evidence: 'name', because, renamedAt } } : { problem };
    }
    if (existence?.state === 'gone') {
      const moved = await this.successorOf(inquiry, existence.identity, decided);
      // Its evidence goes with it, and a deleted table needs no new name.
      if (moved ?? bound) return moved ?? { binding: bound };
    }
    if (parsed.kind === 'location') return this.firstFree(inquiry, parsed.location, decided);
    if (parsed.kind === 'job') return candidateJob(inquiry, parsed.namespace, parsed.name);
    return (await this.afterItsLog(inquiry, decided)) ?? candidateNamed(inquiry, parsed.namespace, parsed.name);
  }

  /** A name whose log has moved, and that no run has used since, goes where the log went. */
  private async afterItsLog(inquiry: Inquiry, decided: Decided): Promise<Candidate | undefined> {
    const { dataset, existence, facts } = inquiry;
    if (existence?.state !== 'exists' || !existence.location || this.following.has(dataset)) return undefined;
    const log = existenceOf(await gather(this.ledger, [existence.location]));
    if (log?.state !== 'gone' || facts.some((fact) => fact.at > log.at)) return undefined;
    // The new location may go by this very name.
    this.following.add(dataset);
    try {
      return await this.successorOf(inquiry, log.identity, decided);
    } finally {
      this.following.delete(dataset);
    }
  }

  /** A table's id at one other location is a move once the old log is gone, and until then a copy. */
  private async successorOf(
    inquiry: Inquiry,
    identity: string | undefined,
    decided: Decided,
  ): Promise<Candidate | undefined> {
    const live = await mentionsOf(this.ledger, 'live', identity ? [identity] : []);
    const [successor, rival] = live.map((mention) => mention.dataset);
    if (successor === undefined || rival !== undefined) return undefined;
    const binding = decided.get(successor) ?? (await this.resolve(successor, decided)).binding;
    return binding && bind(inquiry, binding.entity, 'moved', `its log moved to ${successor}`, binding.serviceType);
  }

  /** Two tables in storage never share an entity: the stronger evidence has it, or else the one that came first. */
  private async firstFree(inquiry: Inquiry, location: string, decided: Decided): Promise<Resolution> {
    let clash: Problem | undefined;
    for await (const { binding, problem } of candidatesAt(inquiry, location)) {
      if (!binding || !isInStorage(inquiry)) return { binding, problem };
      const rivals = await this.rivalsFor(binding, decided);
      const holder = rivals.find((rival) => rival.keeps)?.dataset;
      if (holder === undefined)
        return { binding, problem: problem ?? clash, displaces: rivals.map(({ dataset }) => dataset) };
      const message = `${location} would be ${binding.entity.fqn}, but that is the table at ${holder}`;
      clash ??= { cause: 'clash', message, ...remedyFor(inquiry.config, location) };
    }
    return { problem: clash };
  }

  private async rivalsFor(wanted: Binding, decided: Decided): Promise<{ dataset: Dataset; keeps: boolean }[]> {
    const key = entityKey(wanted.entity);
    const stored = await this.ledger.inGroups(bindings, [key]);
    const holders = [...stored.filter(({ dataset }) => !decided.has(dataset)), ...decided.values()]
      .filter(({ dataset, entity }) => entityKey(entity) === key && dataset !== wanted.dataset)
      .map(({ dataset }) => dataset);
    const rivals = [];
    for (const dataset of unique(holders).filter((holder) => parseDataset(holder).kind === 'location')) {
      const inquiry = await this.inquiryInto(dataset, decided);
      if (!isInStorage(inquiry)) continue;
      let keeps = false;
      for await (const { binding } of candidatesAt(inquiry, dataset)) {
        // A rival whose evidence is in doubt stays where it is.
        if (!binding) keeps = true;
        else if (entityKey(binding.entity) !== key) continue;
        else keeps = EVIDENCE.indexOf(binding.evidence) <= EVIDENCE.indexOf(wanted.evidence);
        break;
      }
      rivals.push({ dataset, keeps });
    }
    return rivals;
  }

  private async inquiryInto(dataset: Dataset, decided: Decided): Promise<Inquiry> {
    const { ledger } = this;
    const { config, metastore } = this.sources;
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
      metastoreTablesAt: (location): Promise<MetastoreTable[]> => {
        const answer = this.metastoreAnswers.get(location) ?? metastore?.tablesAt(location) ?? Promise.resolve([]);
        this.metastoreAnswers.set(location, answer);
        return answer;
      },
      follow: async (name, at): Promise<Candidate> =>
        this.resolve(datasetAt(await renamesOf(ledger, [name]), name, at), decided),
    };
  }
}

function isInStorage({ existence }: Inquiry): boolean {
  return existence?.state === 'exists' && existence.source === 'storage';
}
