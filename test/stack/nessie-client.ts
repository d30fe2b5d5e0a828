import { stringify } from 'lossless-json';
import type { Json } from '../support/catalog.ts';
import type { Operation } from '../support/nessie-stand-in.ts';

export type NessieClient = ReturnType<typeof nessieClient>;

export function nessieClient(url: string) {
  /** Calls the API as a writer. Snapshot ids in the answer are rounded. */
  async function api(method: string, path: string, body?: unknown): Promise<Json> {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(`${url}/api/v2${path}`, { method, headers, body: stringify(body) });
    const text = await response.text();
    if (response.status !== 200) throw new Error(`Nessie answered ${response.status}: ${text}`);
    return JSON.parse(text);
  }
  const reference = async (ref = 'main') => (await api('GET', `/trees/${encodeURIComponent(ref)}`)).reference;
  const pinned = async (ref = 'main') => `/trees/${encodeURIComponent(ref)}@${(await reference(ref)).hash}`;

  /** Gives the id of each new content, by its dotted key. */
  async function commit(operations: Operation[], ref = 'main'): Promise<Map<string, string>> {
    const { addedContents } = await api('POST', `${await pinned(ref)}/history/commit`, {
      commitMeta: { message: 'By a test', authors: ['Ann'] },
      operations: operations.map(({ key, content }) => ({
        type: content ? 'PUT' : 'DELETE',
        key: { elements: key },
        content,
      })),
    });
    return new Map((addedContents ?? []).map(({ key, contentId }: Json) => [key.elements.join('.'), contentId]));
  }
  return { url, api, reference, pinned, commit };
}
