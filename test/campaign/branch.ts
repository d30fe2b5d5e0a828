import type { NessieClient } from '../stack/nessie-client.ts';
import type { Json } from '../support/catalog.ts';
import { tablePointer } from '../support/nessie-metadata.ts';
import type { Operation } from '../support/nessie-stand-in.ts';
import type { BranchChange } from './steps.ts';

const NAMESPACE = 'iceberg';

/** A site's branch on Nessie, named like its bucket. */
export class Branch {
  /** By the table's description. Nessie chooses them. */
  private readonly contentIds = new Map<string, string | undefined>();
  private beforeLastCommit: Json;

  constructor(
    private readonly nessie: NessieClient,
    private readonly name: string,
  ) {}

  async create(): Promise<void> {
    const { nessie, name } = this;
    await nessie.api('POST', `/trees?name=${name}&type=BRANCH`, await nessie.reference());
    await nessie.commit([{ key: [NAMESPACE], content: { type: 'NAMESPACE', elements: [NAMESPACE] } }], name);
  }

  async change({ put, remove, undoes }: BranchChange): Promise<void> {
    const { nessie, name, contentIds } = this;
    if (undoes) return void (await nessie.api('PUT', await nessie.pinned(name), this.beforeLastCommit));
    this.beforeLastCommit = await nessie.reference(name);
    const operations: Operation[] = remove ? [{ key: [NAMESPACE, remove] }] : [];
    if (put) {
      const content = tablePointer(contentIds.get(put.description), `s3://${name}/${put.file}`);
      operations.push({ key: [NAMESPACE, put.name], content });
    }
    const added = await nessie.commit(operations, name);
    if (put && !contentIds.has(put.description)) contentIds.set(put.description, added.get(`${NAMESPACE}.${put.name}`));
  }
}
