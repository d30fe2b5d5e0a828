import { generateKeyPairSync, sign, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { tempFolder } from '../../support/lakeline.ts';

const TOKEN = 'made-up-account-token';

/** Stands in for the Kubernetes API, of which it knows only a forced server-side apply. */
export async function startCluster({ allows = true, isTrusted = true } = {}) {
  const objects = new Map<string, Json>();
  const fields = new Map<string, Json>();
  const identity = selfSigned();
  const server = createServer(identity, async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'https://127.0.0.1');
    const { authorization, 'content-type': type } = request.headers;
    const isApply = request.method === 'PATCH' && type === 'application/apply-patch+yaml';
    const isForced = searchParams.get('force') === 'true' && searchParams.has('fieldManager');
    if (!allows || !isApply || !isForced || authorization !== `Bearer ${TOKEN}`) {
      response.writeHead(403).end('{"reason":"Forbidden"}');
      return;
    }
    const key = pathname.replace('/api/v1/namespaces/', '');
    const status = objects.has(key) ? 200 : 201;
    const sent: Json = await json(request);
    // An apply replaces the keys of its own manager alone.
    const managers = { ...(objects.has(key) && fields.get(key)), [searchParams.get('fieldManager') ?? '']: sent.data };
    fields.set(key, managers);
    objects.set(key, { ...sent, data: Object.assign({}, ...Object.values(managers)) });
    response.writeHead(status).end('{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const folder = tempFolder();
  const account = { token: TOKEN, namespace: 'lake', 'ca.crt': (isTrusted ? identity : selfSigned()).cert };
  for (const [name, text] of Object.entries(account)) writeFileSync(join(folder, name), text);
  const env = {
    KUBERNETES_SERVICE_HOST: '127.0.0.1',
    KUBERNETES_SERVICE_PORT: String((server.address() as AddressInfo).port),
    KUBERNETES_SERVICE_ACCOUNT_FOLDER: folder,
  };
  return { objects, env };
}

/** A certificate for 127.0.0.1, encoded here so that the tests need neither OpenSSL's tool nor a committed key. */
function selfSigned() {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const der = (tag: number, ...parts: Buffer[]) => {
    const body = Buffer.concat(parts);
    const length = body.length < 128 ? [body.length] : [0x81, body.length];
    return Buffer.from([tag, ...length, ...body]);
  };
  const sequence = (...parts: Buffer[]) => der(0x30, ...parts);
  const hex = (text: string) => Buffer.from(text, 'hex');
  const ed25519 = sequence(der(0x06, hex('2b6570')));
  const name = sequence(der(0x31, sequence(der(0x06, hex('550403')), der(0x0c, Buffer.from('test')))));
  const validity = sequence(der(0x17, Buffer.from('200101000000Z')), der(0x18, Buffer.from('99991231235959Z')));
  const loopback = sequence(der(0x06, hex('551d11')), der(0x04, sequence(der(0x87, hex('7f000001')))));
  const [version, serial] = [der(0xa0, der(0x02, hex('02'))), der(0x02, hex('01'))];
  const key = publicKey.export({ type: 'spki', format: 'der' });
  const content = sequence(version, serial, ed25519, name, validity, name, key, der(0xa3, sequence(loopback)));
  const certificate = sequence(content, ed25519, der(0x03, hex('00'), sign(null, content, privateKey)));
  return {
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
    cert: new X509Certificate(certificate).toString(),
  };
}
