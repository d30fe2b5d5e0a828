import { Hono } from 'hono';
import type { Host } from '../delivery/host.ts';

/** Each document is built when it is first asked for. */
export function documentRoutes({ functions }: Host): Hono {
  const served = (build: () => Promise<object>): (() => Promise<Response>) => {
    let text: Promise<string> | undefined;
    return async (): Promise<Response> => {
      text ??= build().then(JSON.stringify);
      return new Response(await text, { headers: { 'content-type': 'application/json' } });
    };
  };
  const openApi = served(async () => (await import('./openapi-document.ts')).openApiDocument(functions));
  const config = served(async () => (await import('../../shared/config/json-schema.ts')).configJsonSchema());
  return new Hono().get('/openapi.json', openApi).get('/config.schema.json', config);
}
