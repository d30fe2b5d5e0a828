import { Hono } from 'hono';
import pLimit from 'p-limit';
import { InvalidInput } from '../../events/errors.ts';
import type { Host } from '../delivery/host.ts';

/** Checks this process's own settings. A request cannot choose what is read or contacted. */
export function doctorRoutes({ services }: Host): Hono {
  const oneAtATime = pLimit(1);
  return new Hono().post('/doctor', async ({ req, json }) => {
    const isOn = (name: string): boolean => {
      const value = req.query(name) ?? 'false';
      // A mistyped value must not turn a dry run into a real one.
      if (!/^(true|1||false|0)$/i.test(value)) throw new InvalidInput(`${name} must be true or false`);
      return !/^(false|0)$/i.test(value);
    };
    const options = { conformance: isOn('conformance'), dryRun: isOn('dryRun'), signal: req.raw.signal };
    const { examine } = await import('./examine.ts');
    return json(await oneAtATime(() => examine(services.env, options)));
  });
}
