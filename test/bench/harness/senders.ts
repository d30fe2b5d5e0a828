import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const CONNECTIONS = 64;

/** Posts prepared requests over plain sockets: an HTTP client would cost more than the server under test. */
export async function openSenders(url: string, bodies: string[]) {
  const { hostname, port, host, pathname } = new URL(url);
  const requests = bodies.map((body) => {
    const headers = [`host: ${host}`, 'content-type: application/json', `content-length: ${Buffer.byteLength(body)}`];
    return Buffer.from([`POST ${pathname} HTTP/1.1`, ...headers, '', body].join('\r\n'));
  });
  const sockets = Array.from({ length: CONNECTIONS }, () =>
    connect({ host: hostname, port: Number(port), noDelay: true }),
  );
  await Promise.all(sockets.map((socket) => once(socket, 'connect')));
  const exchanges = sockets.map(exchangeOn);

  /**
   * Gives each request's delay in ms. With a rate, that counts from when the request was due, so a server which falls
   * behind cannot hide it by holding the senders up.
   */
  async function send(count: number, perSecond?: number): Promise<number[]> {
    const [began, delays]: [number, number[]] = [performance.now(), []];
    let next = 0;
    await Promise.all(
      exchanges.map(async (exchange) => {
        for (let index = next++; index < count; index = next++) {
          const dueAt = perSecond ? began + (index * 1000) / perSecond : performance.now();
          if (dueAt > performance.now()) await sleep(dueAt - performance.now());
          await exchange(requests[index % requests.length] as Buffer);
          delays.push(performance.now() - dueAt);
        }
      }),
    );
    return delays;
  }
  return { send, close: () => sockets.map((socket) => socket.destroy()) };
}

/** The status line is the answer. Whatever follows it is passed over. */
function exchangeOn(socket: Socket): (request: Buffer) => Promise<void> {
  let settle: (error?: Error) => void = () => {};
  socket.on('data', (chunk: Buffer) => {
    const start = chunk.toString('latin1', 0, 10);
    if (start.startsWith('HTTP/1.1 ')) settle(start.endsWith('2') ? undefined : new Error(chunk.toString()));
  });
  socket.on('error', (error) => settle(error));
  socket.on('close', () => settle(new Error('The server closed a connection')));
  return (request) =>
    new Promise((resolve, reject) => {
      settle = (error) => (error ? reject(error) : resolve());
      socket.write(request, (error) => error && reject(error));
    });
}
