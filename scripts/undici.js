// Stands for `undici` in the bundle. Its index also loads fetch, WebSocket, mocks and caches, none of which we use.
import apiRequest from 'undici/lib/api/api-request.js';
import Agent from 'undici/lib/dispatcher/agent.js';
import { getGlobalDispatcher } from 'undici/lib/global.js';

export { Agent };

export function request(address, { dispatcher = getGlobalDispatcher(), ...options } = {}) {
  const { origin, pathname, search } = new URL(address);
  const method = options.method ?? (options.body ? 'PUT' : 'GET');
  return apiRequest.call(dispatcher, { ...options, origin, path: pathname + search, method });
}
