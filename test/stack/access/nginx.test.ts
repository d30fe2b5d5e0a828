import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { CHECKOUT } from '../../support/build.ts';
import { gateway, listening } from '../../support/gateway.ts';
import { eventually, tempFolder } from '../../support/lakeline.ts';
import { inSeconds, signed } from '../../support/logins.ts';
import { freePort } from '../server-process.ts';

const SECRET = 'a secret of at least thirty-two bytes';
const UI = '/external/openmetadata/';
const login = (claims = {}) => `token=${signed({ permissions: ['OPENMETADATA_READ'], ...claims }, SECRET)}`;

/** Starts nginx with the shipped snippet, and gives its port. */
async function nginxWith(variables: Record<string, string>): Promise<number> {
  const [folder, port] = [tempFolder(), await freePort()];
  const template = readFileSync(join(CHECKOUT, 'deploy/nginx/openmetadata.conf.template'), 'utf8');
  const snippet = template.replace(/\$\{(\w+)\}/g, (whole, name) => variables[name] ?? whole);
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`);
  const server = `server { listen 127.0.0.1:${port}; location ~ \\.js$ { proxy_pass ${variables.OPENMETADATA_URL}; } ${snippet} }`;
  const config = `daemon off; master_process off; pid pid; events {} http { access_log off; ${paths.join(' ')} ${server} }`;
  writeFileSync(join(folder, 'nginx.conf'), config);
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const nginx = spawn('nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'error.log'], { env, stdio: 'inherit' });
  await once(nginx, 'spawn').catch(() => Promise.reject(new Error('This test needs nginx on PATH')));
  onTestFinished(() => void nginx.kill());
  await eventually(async () => nginx.exitCode ?? (await fetch(`http://127.0.0.1:${port}/`)));
  return port;
}

test("nginx shows OpenMetadata's UI only to a valid login", async () => {
  const reached: string[] = [];
  const OPENMETADATA_URL = await listening(async (request, response) => {
    reached.push(`${request.method} ${request.url} ${request.headers.authorization} ${await text(request)}`);
    response.end();
  });
  const site = await gateway(
    { gate: { keys: [{ secretEnv: 'SECRET' }] } },
    { env: { SECRET, LAKELINE_TOKEN: 'root' } },
  );
  const port = await nginxWith({ OPENMETADATA_URL, LAKELINE_URL: site.url });
  // The path is sent as it is written, which `fetch` would not do.
  const statusOf = async (path: string, cookie = '') =>
    (await once(get({ host: '127.0.0.1', port, path, headers: { cookie }, agent: false }), 'response'))[0].resume()
      .statusCode;

  for (const cookie of ['', 'access_openmetadata=true', login({ exp: inSeconds(-60) }), login({ permissions: [] })]) {
    expect(await statusOf(UI, cookie)).toBe(403);
  }
  for (const path of [`${UI}app.js`, `/${UI}api`, `/x/..${UI}`, '/external/%6fpenmetadata/']) {
    expect([path, await statusOf(path)]).toEqual([path, 403]);
  }
  expect(await statusOf('/_lakeline_gate', login())).toBe(404);
  expect(reached).toEqual([]);

  expect(await statusOf(`${UI}table/a%2Fb?tab=lineage`, login())).toBe(200);
  const headers = { cookie: login(), authorization: 'Bearer theirs' };
  await fetch(`http://127.0.0.1:${port}${UI}api/v1/tags`, { method: 'POST', headers, body: 'a body' });
  expect(reached).toEqual([
    `GET ${UI}table/a%2Fb?tab=lineage undefined `,
    `POST ${UI}api/v1/tags Bearer theirs a body`,
  ]);
});

test('nginx lets nobody in while Lakeline is down', async () => {
  const OPENMETADATA_URL = await listening((_, response) => response.end());
  const port = await nginxWith({ OPENMETADATA_URL, LAKELINE_URL: await listening(({ socket }) => socket.destroy()) });
  expect((await fetch(`http://127.0.0.1:${port}${UI}`, { headers: { cookie: login() } })).status).toBe(500);
});
