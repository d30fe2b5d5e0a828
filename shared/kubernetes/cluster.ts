import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Agent, request } from 'undici';
import { messageOf } from '../util/errors.ts';

const SERVICE_ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';
const TIMEOUT_MS = 15_000;

type Env = Record<string, string | undefined>;

export interface Manifest {
  kind: 'Secret' | 'ConfigMap';
  name: string;
  /** As plain text, for a Secret too. */
  data: Record<string, string>;
}

interface Account {
  server: string;
  namespace: string;
  token: string;
  ca: string;
}

/**
 * Server-side apply in the service account's namespace. Keys that others own stay, and equal data is no change.
 * Tells whether the object is new.
 */
export async function applyObject(env: Env, fieldManager: string, { kind, name, data }: Manifest): Promise<boolean> {
  const { server, namespace, token, ca } = await serviceAccount(env).catch((error: unknown) => {
    throw new Error(`The ${kind} ${name} cannot be written: ${messageOf(error)}`);
  });
  const encoding = kind === 'Secret' ? 'base64' : 'utf8';
  const encoded = Object.entries(data).map(([key, value]) => [key, Buffer.from(value).toString(encoding)]);
  const dispatcher = agentTrusting(ca);
  try {
    const collection = `${server}/api/v1/namespaces/${encodeURIComponent(namespace)}/${kind.toLowerCase()}s`;
    const { statusCode, body } = await request(`${collection}/${encodeURIComponent(name)}`, {
      dispatcher,
      method: 'PATCH',
      query: { fieldManager, force: true },
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/apply-patch+yaml' },
      body: JSON.stringify({
        apiVersion: 'v1',
        kind,
        metadata: { name, namespace },
        data: Object.fromEntries(encoded),
      }),
    }).catch((error: unknown) => {
      throw new Error(`Kubernetes at ${server} is unreachable: ${messageOf(error)}`);
    });
    const reply = (await body.json().catch(() => undefined)) as { reason?: string } | undefined;
    if (statusCode === 200 || statusCode === 201) return statusCode === 201;
    // Only the reason's code is repeated: the message may quote what was sent.
    const reason = reply?.reason ? ` (${reply.reason})` : '';
    const hint = statusCode === 403 ? '. The service account needs the verbs create and patch on it' : '';
    throw new Error(`Kubernetes answered ${statusCode}${reason} to writing the ${kind} ${namespace}/${name}${hint}`);
  } finally {
    await dispatcher.destroy();
  }
}

/** A JSON document of the API server, as the service account sees it. */
export async function readFromCluster(env: Env, path: string): Promise<unknown> {
  const { server, token, ca } = await serviceAccount(env);
  const dispatcher = agentTrusting(ca);
  try {
    const headers = { authorization: `Bearer ${token}` };
    const { statusCode, body } = await request(server + path, { dispatcher, headers });
    if (statusCode === 200) return await body.json();
    await body.dump();
    throw new Error(`Kubernetes answered ${statusCode} to ${path}`);
  } finally {
    await dispatcher.destroy();
  }
}

function agentTrusting(ca: string): Agent {
  return new Agent({ connect: { ca }, headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS });
}

/** Read for each call, since the kubelet rotates the token. */
async function serviceAccount(env: Env): Promise<Account> {
  const host = env.KUBERNETES_SERVICE_HOST?.trim();
  if (!host) throw new Error('KUBERNETES_SERVICE_HOST is not set, so this is no cluster');
  const folder = env.KUBERNETES_SERVICE_ACCOUNT_FOLDER?.trim() || SERVICE_ACCOUNT_FOLDER;
  const read = async (file: string): Promise<string> => (await readFile(join(folder, file), 'utf8')).trim();
  return {
    server: `https://${host.includes(':') ? `[${host}]` : host}:${env.KUBERNETES_SERVICE_PORT?.trim() || 443}`,
    namespace: await read('namespace'),
    token: await read('token'),
    ca: await read('ca.crt'),
  };
}
