import type { Server } from './lakeline.ts';

/** Each series of a scrape, as `name{labels}`, with its value. */
export function seriesIn(text: string): Record<string, number> {
  return Object.fromEntries(
    [...text.matchAll(/^(\w\S*) (\S+)$/gm)].map(([, series, value]) => [series, Number(value)]),
  );
}

export async function scrape(server: Server): Promise<Record<string, number>> {
  return seriesIn((await server.get('/metrics')).text);
}
