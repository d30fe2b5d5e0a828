import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent, fetch } from 'undici';
import { parse } from 'yaml';
import type { Json } from '../../support/catalog.ts';
import type { Env } from '../../support/lakeline.ts';
import { tempFolder } from '../../support/temp.ts';
import { freePort, runServer } from '../server-process.ts';

const GROUPS: Record<string, string> = {
  deployments: 'apps/v1',
  jobs: 'batch/v1',
  roles: 'rbac.authorization.k8s.io/v1',
  networkpolicies: 'networking.k8s.io/v1',
  triggers: 'eventing.knative.dev/v1',
  brokers: 'eventing.knative.dev/v1',
  kafkasinks: 'eventing.knative.dev/v1alpha1',
  kafkasources: 'sources.knative.dev/v1',
  pingsources: 'sources.knative.dev/v1',
  'serving/services': 'serving.knative.dev/v1',
};

/** One namespace of a real API server, seen by its admin. A collection is a plural, such as `secrets`. */
export interface Namespace {
  name: string;
  /** Undefined if there is none. */
  get(collection: string, name: string): Promise<Json>;
  list(collection: string): Promise<Json[]>;
  create(collection: string, object: Json): Promise<void>;
  setStatus(collection: string, name: string, status: object): Promise<void>;
  /** The status that a service account gets for a request. */
  statusAs(account: string, method: string, collection: string, name: string): Promise<number>;
  /** A token of the account, as Knative asks for one. */
  tokenOf(account: string, audience?: string): Promise<string>;
  /** What a pod with this service account finds in its environment. */
  signIn(account: string): Promise<Env>;
}

export interface ApiServer {
  kubeconfig: string;
  createNamespace(name: string): Promise<Namespace>;
  stop(): Promise<void>;
}

export async function startApiServer(crdFolder?: string): Promise<ApiServer> {
  const ports = [await freePort(), await freePort(), await freePort()].map(String);
  let kubeconfig = '';
  const control = await runServer({
    script: 'kube',
    args: [...ports, crdFolder ?? ''],
    killSignal: 'SIGTERM',
    isReady(log) {
      kubeconfig = /^kubeconfig: (.+)\n/m.exec(log)?.[1] ?? '';
      return kubeconfig !== '';
    },
  });
  const { clusters, users } = parse(readFileSync(kubeconfig, 'utf8'));
  const { server, 'certificate-authority': caFile } = clusters[0].cluster;
  const ca = readFileSync(caFile, 'utf8');
  const dispatcher = new Agent({ connect: { ca } });

  async function send(method: string, path: string, body?: object, token = users[0].user.token) {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const headers = { authorization: `Bearer ${token}`, 'content-type': type };
    const response = await fetch(server + path, { method, headers, body: JSON.stringify(body), dispatcher });
    // A group whose CRDs are not installed is answered in plain text.
    const isJson = response.headers.get('content-type')?.includes('json');
    const answer: Json = isJson ? await response.json() : { message: await response.text() };
    return { status: response.status, body: answer };
  }

  async function call(method: string, path: string, body?: object): Promise<Json> {
    const answer = await send(method, path, body);
    if (answer.status === 404 && method === 'GET') return undefined;
    if (answer.status >= 400) throw new Error(`${method} ${path}: ${answer.body.message}`);
    return answer.body;
  }

  async function createNamespace(namespace: string): Promise<Namespace> {
    await call('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
    const pathOf = (collection: string, ...rest: string[]) => {
      const group = GROUPS[collection] ? `/apis/${GROUPS[collection]}` : '/api/v1';
      return [group, 'namespaces', namespace, collection.split('/').at(-1), ...rest].join('/');
    };
    const tokenOf = async (account: string, audience?: string): Promise<string> =>
      (await call('POST', pathOf('serviceaccounts', account, 'token'), { spec: { audiences: audience && [audience] } }))
        .status.token;
    return {
      name: namespace,
      tokenOf,
      get: (collection, name) => call('GET', pathOf(collection, name)),
      async list(collection) {
        const list = await call('GET', pathOf(collection));
        const type = list && { apiVersion: list.apiVersion, kind: list.kind.replace(/List$/, '') };
        return list?.items.map((item: Json) => ({ ...type, ...item })) ?? [];
      },
      create: (collection, object) => call('POST', pathOf(collection), object),
      setStatus: (collection, name, status) => call('PATCH', pathOf(collection, name, 'status'), { status }),
      async statusAs(account, method, collection, name) {
        const body = method === 'PATCH' ? {} : undefined;
        return (await send(method, pathOf(collection, name), body, await tokenOf(account))).status;
      },
      async signIn(account) {
        const folder = tempFolder();
        const files = { token: await tokenOf(account), 'ca.crt': ca, namespace };
        for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, file), text);
        return {
          KUBERNETES_SERVICE_HOST: '127.0.0.1',
          KUBERNETES_SERVICE_PORT: ports[0],
          KUBERNETES_SERVICE_ACCOUNT_FOLDER: folder,
        };
      },
    };
  }

  async function stop() {
    await dispatcher.destroy();
    await control.stop();
  }
  return { kubeconfig, createNamespace, stop };
}
