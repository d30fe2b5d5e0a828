import { once } from 'node:events';
import { connect, type Socket } from 'node:net';

/** Starts requests that announce a body and never send it. Resolves once the server has taken each up. */
export async function stalledRequests(url: string, count: number, bytes: number): Promise<() => void> {
  const sockets: Socket[] = [];
  while (sockets.length < count) {
    const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
    sockets.push(socket);
    socket.write(
      `POST /api/v1/lineage HTTP/1.1\r\nhost: test\r\ncontent-length: ${bytes}\r\nexpect: 100-continue\r\n\r\n`,
    );
    await once(socket, 'data');
  }
  return () => {
    for (const socket of sockets) socket.destroy();
  };
}
