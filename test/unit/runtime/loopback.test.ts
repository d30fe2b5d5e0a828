import { expect, it } from 'vitest';
import { isLoopback } from '../../../runtime/http/access.ts';

it('takes only loopback names and addresses for loopback', () => {
  const loopback = ['127.0.0.1', '127.8.8.8', '::1', 'localhost', 'LOCALHOST'];
  const others = ['0.0.0.0', '::', '', '192.0.2.1', '127.0.0.1.example.com', 'localhost.example.com'];
  expect([...loopback, ...others].filter(isLoopback)).toEqual(loopback);
});
