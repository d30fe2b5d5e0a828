import { inspect } from 'node:util';
import { afterAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { InvalidInput } from '../../../events/errors.ts';
import { type MarquezSettings, openMarquez } from '../../../shared/sources/marquez/client.ts';
import { SettingsError } from '../../../shared/util/errors.ts';
import { startMarquez } from '../../support/marquez.ts';

const TOKEN = 'secret-token';
const EVENT = {
  eventTime: '2026-03-01T12:00:00Z',
  run: { runId: '1', facets: { unknown: { kept: true } } },
  job: { namespace: 'n', name: 'j' },
};

const server = await startMarquez({ token: TOKEN });
beforeEach(() => server.clear());
afterAll(() => server.close());

function connect(settings: Partial<MarquezSettings> = {}) {
  const marquez = openMarquez({ url: server.url, token: TOKEN, ...settings });
  onTestFinished(() => marquez.close());
  return marquez;
}

describe('forwarding to Marquez', () => {
  it.each(['', '/', '/api', '/api/v1/'])('stores the event as it came, given a URL that ends in "%s"', async (end) => {
    await connect({ url: server.url + end }).forward(EVENT);

    expect(server.events()).toEqual([EVENT]);
  });

  it.each([400, 422])('takes a %i for invalid input', async (status) => {
    server.intercept = () => ({ status, body: 'job must not be null' });

    const error = await connect()
      .forward({})
      .catch((thrown) => thrown);

    expect(error).toBeInstanceOf(InvalidInput);
    expect(error.message).toContain('job must not be null');
  });

  it.each([302, 401, 404, 503])('takes a %i for a failure that may pass, and hides the token', async (status) => {
    server.intercept = () => ({ status, body: `refused Bearer ${TOKEN}` });

    const error = await connect()
      .forward(EVENT)
      .catch((thrown) => thrown);

    expect(error).not.toBeInstanceOf(InvalidInput);
    expect(error.message).toContain(`answered ${status} refused`);
    expect(inspect(error)).not.toContain(TOKEN);
  });

  it('sends a login in the URL as basic authentication, under the path that the URL gives', async () => {
    server.intercept = () => ({ status: 201, body: '' });

    await connect({ url: `${server.url.replace('//', '//ann:p%40ss@')}/marquez`, token: undefined }).forward(EVENT);

    expect(server.requests[0]?.authorization).toBe(`Basic ${btoa('ann:p@ss')}`);
    expect(server.requests[0]?.url.pathname).toBe('/marquez/api/v1/lineage');
  });

  it('names the cause, but not the password, when the server is down', async () => {
    const stopped = await startMarquez();
    await stopped.close();

    const marquez = connect({ url: stopped.url.replace('//', '//ann:hunter2@'), token: undefined });
    const error = await marquez.forward(EVENT).catch((thrown) => thrown);

    expect(error.message).toMatch(/did not answer: .*ECONNREFUSED/);
    expect(inspect(error)).not.toContain('hunter2');
  });

  it.each(['marquez:5000', 'not a URL'])('refuses "%s" as a setting', (url) => {
    expect(() => openMarquez({ url })).toThrow(SettingsError);
  });
});
