import { Hono } from 'hono';
import * as z from 'zod';
import manifest from '../../package.json' with { type: 'json' };
import type { LakeFunction } from '../../shared/function.ts';
import type { Host } from '../delivery.ts';
import { LINEAGE_PATHS } from './lineage.ts';

type Route = [method: string, path: string, summary: string, status: number];

const ROUTES: Route[] = [
  ['post', '/', 'CloudEvents: binary, structured or batch', 202],
  ['post', '/s3', 'MinIO and S3 notifications, as sent', 202],
  ...LINEAGE_PATHS.map((path): Route => ['post', path, 'OpenLineage events, single or in a batch', 200]),
  ['post', '/nessie', 'Nessie events, each a hint to poll now', 202],
  ['get', '/problems', 'What was skipped, refused or left unresolved', 200],
  ['get', '/dead-letters', 'Parked events', 200],
  ['get', '/dead-letters/{id}', 'One parked event, whole', 200],
  ['post', '/dead-letters/replay', 'Tries parked events again', 200],
  ['post', '/dead-letters/discard', 'Forgets parked events', 200],
  ['get', '/health/liveness', 'Whether the process should go on', 200],
  ['get', '/health/readiness', 'Whether the process takes events', 200],
  ['get', '/metrics', 'Prometheus metrics', 200],
];

export function documentRoutes({ functions }: Host): Hono {
  return new Hono().get('/openapi.json', () => Response.json(openApiDocument(functions)));
}

export function openApiDocument(functions: LakeFunction[]): object {
  const responses = (status: number): object => ({
    [status]: { description: 'Done' },
    default: { description: 'A JSON object whose `error` names the cause. 503 means: try again' },
  });
  const fixed = ROUTES.map(([method, path, summary, status]) => {
    const parameters = path.includes('{id}')
      ? [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }]
      : [];
    const security = path.startsWith('/health/') ? [] : undefined;
    return [path, { [method]: { summary, parameters, security, responses: responses(status) } }];
  });
  const manual = functions.map(({ name, summary, input }) => {
    const schema = z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' });
    const parameters = [{ name: 'dryRun', in: 'query', schema: { type: 'boolean' } }];
    const requestBody = { content: { 'application/json': { schema } } };
    return [`/functions/${name}`, { post: { summary, parameters, requestBody, responses: responses(200) } }];
  });
  return {
    openapi: '3.1.0',
    info: { title: 'Lakeline', version: manifest.version },
    security: [{ token: [] }],
    components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    paths: Object.fromEntries([...fixed, ...manual]),
  };
}
