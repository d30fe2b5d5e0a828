import type { CatalogClient, Json } from '../support/catalog.ts';
import type { Difference } from './facts.ts';
import { type ColumnEdit, type Edit, inMetastore, PERSONS_TABLE, PERSONS_TAG } from './steps.ts';

/** Edits tables as the UI would. An edit waits until its table is there, and counts once the catalog has accepted it. */
export class Person {
  made = 0;
  /** Edits that landed after a worker had read the table, and before its patch. */
  interposed = 0;
  /** Text that was gone when the person came back to replace it. */
  readonly losses: Difference[] = [];
  /** Hears of each edit of a curated column, with the table as it then is. */
  onEdit?: (table: Json) => void;
  private isAway = false;
  private isFinishing = false;
  private readonly waiting = new Map<string, (Edit | ColumnEdit)[]>();
  private readonly busy = new Set<string>();
  private readonly tablesById = new Map<string, string>();
  private readonly written = new Map<string, string>();

  constructor(
    private readonly catalog: CatalogClient,
    private readonly site: string,
  ) {}

  async createOwnTable(): Promise<void> {
    await this.catalog.createTable(this.fqnOf(PERSONS_TABLE).split('.'), [{ name: 'id', dataType: 'BIGINT' }]);
  }

  intend(edit: Edit | ColumnEdit): void {
    const own = this.waiting.get(edit.table) ?? [];
    own.push(edit);
    this.waiting.set(edit.table, own);
  }

  /** Makes no edit until the function that it gives is called. */
  async leave(pause: () => Promise<void>): Promise<() => void> {
    this.isAway = true;
    while (this.busy.size > 0) await pause();
    return () => {
      this.isAway = false;
    };
  }

  /** Turns to the table that has waited longest. */
  async editSome(): Promise<void> {
    const [table] = this.waiting.keys();
    if (table) await this.editAll(table);
  }

  async finish(): Promise<void> {
    this.isFinishing = true;
    for (const table of [...this.waiting.keys()]) await this.editAll(table);
  }

  /** Gets in ahead of a worker's patch of this entity. */
  async interpose(id: string): Promise<void> {
    const table = this.tablesById.get(id);
    const made = table ? await this.editAll(table) : 0;
    this.interposed += made;
  }

  private async editAll(table: string): Promise<number> {
    if (this.isAway || this.busy.has(table) || !this.waiting.has(table)) return 0;
    this.busy.add(table);
    let made = 0;
    const left = this.waiting.get(table) ?? [];
    for (; left[0] && (await this.attempt(left[0])); made++) left.shift();
    this.waiting.delete(table);
    if (left.length > 0) this.waiting.set(table, left);
    this.busy.delete(table);
    this.made += made;
    return made;
  }

  private async attempt(edit: Edit | ColumnEdit): Promise<boolean> {
    if (edit.what === 'column') return this.curate(edit);
    const { table, what, text } = edit;
    const entity = await this.catalog.table(this.fqnOf(inMetastore(table)));
    const columns: Json[] = entity?.columns ?? [];
    const label = columns.findIndex(({ name }) => name.startsWith('label'));
    if (label < 0 || entity.deleted) return false;
    this.tablesById.set(entity.id, table);
    if (what === 'edge') return this.drawEdge(entity);

    const index = what === 'id' ? columns.findIndex(({ name }) => name === 'id') : label;
    const [target, pointer] = what === 'table' ? [entity, ''] : [columns[index], `/columns/${index}`];
    const tag = { tagFQN: PERSONS_TAG, source: 'Classification', labelType: 'Manual', state: 'Confirmed' };
    const change =
      what === 'label tag'
        ? { op: 'add', path: `${pointer}/tags`, value: [tag] }
        : { op: 'add', path: `${pointer}/description`, value: text };
    const unchanged = { op: 'test', path: '/updatedAt', value: entity.updatedAt };
    if ((await this.catalog.send('PATCH', `/tables/${entity.id}`, [unchanged, change])).status >= 400) return false;

    const fact = `${inMetastore(table)} | ${what}`;
    const expected = this.written.get(fact);
    const found = what === 'label tag' ? target.tags?.[0]?.tagFQN : target.description;
    if (expected && found !== expected) {
      this.losses.push({ fact, verdict: 'lost', expected, found, between: "a person's edit and their next visit" });
    }
    this.written.set(fact, what === 'label tag' ? PERSONS_TAG : text);
    return true;
  }

  private async curate({ schema, table, dataType, text, tag }: ColumnEdit): Promise<boolean> {
    const within = encodeURIComponent(this.fqnOf(schema.replace('.site.', `.${this.site}.`)));
    const all: Json[] =
      (await this.catalog.get(`/tables?databaseSchema=${within}&fields=columns,tags&limit=1000`))?.data ?? [];
    const [entity, twin] = all.filter(({ description }) => description === table);
    const index = entity?.columns.findIndex((column: Json) => column.dataType === dataType) ?? -1;
    // While a table has two names, nobody could say which text is the later.
    if (twin || index < 0) return false;
    const [fact, found] = [`${table} | ${dataType}`, entity.columns[index].description];
    const expected = this.written.get(fact);
    // It may be on its way. If it is lost, it is still missing at the end.
    if (found !== expected && !this.isFinishing) return false;
    this.tablesById.set(entity.id, table);
    const label = { tagFQN: tag, source: 'Classification', labelType: 'Manual', state: 'Confirmed' };
    const patch = [
      { op: 'test', path: '/updatedAt', value: entity.updatedAt },
      { op: 'add', path: `/columns/${index}/description`, value: text },
      { op: 'add', path: `/columns/${index}/tags`, value: [label] },
    ];
    const reply = await this.catalog.send('PATCH', `/tables/${entity.id}`, patch);
    if (reply.status >= 400) return false;
    this.onEdit?.(reply.body);

    if (found !== expected) {
      const verdict = found ? 'wrong' : 'lost';
      this.losses.push({ fact, verdict, expected, found, between: "a person's edit and their next visit" });
    }
    this.written.set(fact, text);
    return true;
  }

  private async drawEdge({ id, fullyQualifiedName: to }: Json): Promise<boolean> {
    if (this.written.has(to)) return true;
    const from = await this.catalog.table(this.fqnOf(PERSONS_TABLE));
    const columnsLineage = [{ fromColumns: [`${from.fullyQualifiedName}.id`], toColumn: `${to}.id` }];
    const edge = {
      fromEntity: { id: from.id, type: 'table' },
      toEntity: { id, type: 'table' },
      lineageDetails: { sqlQuery: 'select id from lookup', columnsLineage },
    };
    if ((await this.catalog.send('PUT', '/lineage', { edge })).status >= 400) return false;
    this.written.set(to, 'edge');
    return true;
  }

  private fqnOf(entity: string): string {
    return `${this.site}_${entity}`;
  }
}
