import { expect, it } from 'vitest';
import { openAccess } from '../../../runtime/access/access.ts';
import { configSchema } from '../../../shared/config/schema.ts';

const accessOn = (hostname: string) => openAccess({}, configSchema.parse({}), { hostname, allowAnonymous: false });

it.each(['127.0.0.1', '127.8.8.8', '::1', 'localhost', 'LOCALHOST'])('wants no token on %s', (host) => {
  return expect(accessOn(host)).resolves.toMatchObject({ open: true });
});

it.each(['0.0.0.0', '::', '192.0.2.1', '127.0.0.1.example.com', 'localhost.example.com'])(
  'wants a token on %s',
  (host) => expect(accessOn(host)).rejects.toThrow(/LAKELINE_TOKEN/),
);
