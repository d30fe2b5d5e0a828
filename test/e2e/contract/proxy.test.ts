import { beforeEach, describe, expect, it } from 'vitest';
import { CatalogClient } from '../../support/catalog.ts';
import { add, openFixture } from './fixture.ts';

const { proxy, botToken, newTable } = await openFixture();
const product = new CatalogClient(proxy.url, botToken);
const describeIt = [add('/description', 'Text')];

describe('the test proxy', () => {
  beforeEach(() => {
    proxy.intercept();
    proxy.clear();
  });

  it('forwards calls and lists the writes among them', async () => {
    const { path } = await newTable();
    await product.get(path);
    await product.patch(path, describeIt);

    expect(proxy.calls).toHaveLength(2);
    expect(proxy.writes()).toEqual([{ method: 'PATCH', path: `/api/v1${path}`, status: 200 }]);
  });

  it('lets nothing through while it is down', async () => {
    await product.get('/system/version');
    proxy.down();
    await expect(product.get('/system/version')).rejects.toThrow('fetch failed');
    proxy.up();
    await product.get('/system/version');
    expect(proxy.calls).toHaveLength(2);
  });

  it("answers in the catalog's place", async () => {
    const { path, read } = await newTable();
    proxy.intercept(async ({ method }) => (method === 'PATCH' ? 503 : undefined));
    await expect(product.patch(path, describeIt)).rejects.toThrow('503');
    expect((await read()).description).toBeUndefined();
  });

  it('drops the reply to a write that took effect', async () => {
    const { path, read } = await newTable();
    proxy.intercept(() => 'drop-reply');
    await expect(product.patch(path, describeIt)).rejects.toThrow('fetch failed');
    expect((await read()).description).toBe('Text');
  });
});
