import { startSandbox } from '../sandbox/index.ts';
import { CatalogClient, openTestCatalog } from '../support/catalog.ts';
import type { Backend } from './fault-proxy.ts';

export interface Catalog {
  url: string;
  botToken: string;
  person: CatalogClient;
  /** How the fault proxy reaches it. */
  backend: Backend;
  /** Gives the function that restores it. Only the sandbox can. */
  backUp?(): () => void;
  close(): Promise<void>;
}

/** The server at OPENMETADATA_URL, or else a sandbox, which the proxy calls without a second hop. */
export async function openCatalog(patchWindowMs = 0): Promise<Catalog> {
  if (!process.env.OPENMETADATA_URL) {
    const { url, sandbox, close } = await startSandbox(0, { patchWindowMs });
    const person = new CatalogClient(url, sandbox.tokens.admin);
    return { url, botToken: sandbox.tokens.bot, person, backend: sandbox.handleInTime, backUp: sandbox.backUp, close };
  }
  const { url, botToken, person, close } = await openTestCatalog();
  const backend: Backend = async ({ method, path, headers, body }) => {
    const reply = await fetch(url + path, { method, headers, body: body || undefined });
    const type = reply.headers.get('content-type') ?? 'text/plain';
    return { status: reply.status, headers: { 'content-type': type }, body: await reply.text() };
  };
  return { url, botToken, person, backend, close };
}
