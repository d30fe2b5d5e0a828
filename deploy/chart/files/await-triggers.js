// Waits until the Triggers named in the arguments are ready. A new Trigger starts at the end of the Broker's topic,
// so it would never see an event sent before that.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:https';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
const folder = process.env.KUBERNETES_SERVICE_ACCOUNT_FOLDER ?? '/var/run/secrets/kubernetes.io/serviceaccount';
const read = (file) => readFileSync(`${folder}/${file}`, 'utf8').trim();

async function obstacleOf(name) {
  const path = `/apis/eventing.knative.dev/v1/namespaces/${read('namespace')}/triggers/${name}`;
  const headers = { authorization: `Bearer ${read('token')}` };
  const request = get({ host, port, path, headers, ca: read('ca.crt'), signal: AbortSignal.timeout(10_000) });
  const [response] = await once(request, 'response');
  const { message, metadata, status } = await json(response);
  if (response.statusCode !== 200) return message ?? `status ${response.statusCode}`;
  if (status?.observedGeneration !== metadata.generation) return 'Knative has not seen it yet';
  const ready = status.conditions?.find(({ type }) => type === 'Ready');
  return ready?.status === 'True' ? undefined : ready?.message || 'it is not ready';
}

for (const name of process.argv.slice(1)) {
  for (let said; ; await sleep(1000)) {
    const obstacle = await obstacleOf(name).catch(String);
    if (obstacle === undefined) break;
    if (obstacle !== said) console.error(`Waiting for Trigger ${name}: ${obstacle}`);
    said = obstacle;
  }
}
