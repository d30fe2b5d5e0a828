import { stringify } from 'lossless-json';
import { expect, onTestFinished } from 'vitest';
import type { Json } from '../support/catalog.ts';
import type { Operation } from '../support/nessie-stand-in.ts';
import { freePort, runServer } from './server-process.ts';
import { createBucket, stack } from './stack.ts';

/** An empty Nessie with a warehouse on MinIO, for the running test. */
export async function startNessie(settings: Record<string, string> = {}) {
  const [port, managementPort, bucket] = [await freePort(), await freePort(), await createBucket()];
  const url = `http://127.0.0.1:${port}`;
  const overrides = Object.entries(settings).map(([name, value]) => `${name}=${value}`);
  const { stop } = await runServer({
    script: 'nessie',
    args: [String(port), String(managementPort), `s3://${bucket}/`, ...overrides],
    env: stack().s3Env,
    isReady: (log) => log.includes('Listening on'),
  });
  onTestFinished(stop);

  /** Calls the API as a writer. Snapshot ids in the answer are rounded. */
  async function api(method: string, path: string, body?: unknown): Promise<Json> {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(`${url}/api/v2${path}`, { method, headers, body: stringify(body) });
    const text = await response.text();
    expect(response.status, text).toBe(200);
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
  return { url, bucket, api, reference, pinned, commit };
}
