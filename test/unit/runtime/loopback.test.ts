import { expect, it } from 'vitest';
import { accessGuard } from '../../../runtime/http/access.ts';

it.each(['127.0.0.1', '127.8.8.8', '::1', 'localhost', 'LOCALHOST'])('wants no token on %s', (host) => {
  expect(accessGuard({}, host, false)).toBeUndefined();
});

it.each(['0.0.0.0', '::', '192.0.2.1', '127.0.0.1.example.com', 'localhost.example.com'])(
  'wants a token on %s',
  (host) => expect(() => accessGuard({}, host, false)).toThrow(/LAKELINE_TOKEN/),
);
