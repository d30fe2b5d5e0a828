import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import type { Turn } from './bench.ts';
import type { Sample } from './figures.ts';

export type LedgerTally = Required<Pick<Sample, 'statements' | 'roundTrips' | 'ledgerBytes'>>;

/** The start of the message with which the server ends each answer. */
const READY = 'Z\0\0\0\x05';

const emptyTally = (): LedgerTally => ({ statements: 0, roundTrips: 0, ledgerBytes: 0 });

/** A new PostgreSQL ledger behind a proxy, which counts the protocol's messages and the bytes of the replies. */
export async function meteredLedger(turn: Turn): Promise<{ url: string; take(): LedgerTally }> {
  const url = new URL(await turn.stack.newDatabase());
  const target = { host: url.hostname, port: Number(url.port || 5432), noDelay: true };
  let tally = emptyTally();

  function relay(client: Socket): void {
    const server = connect(target);
    // Only the first message, which starts the session, has no byte for its type.
    let [unread, typeBytes] = [Buffer.alloc(0), 0];
    // Statements that are sent before the first of them is answered share a round trip.
    let unanswered = 0;
    client.on('data', (chunk: Buffer) => {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= typeBytes + 4 && unread.length >= typeBytes + unread.readInt32BE(typeBytes)) {
        const type = unread.toString('latin1', 0, typeBytes);
        if (type === 'E' || type === 'Q') tally.statements++;
        if (type === 'S' || type === 'Q') tally.roundTrips += unanswered++ === 0 ? 1 : 0;
        [unread, typeBytes] = [unread.subarray(typeBytes + unread.readInt32BE(typeBytes)), 1];
      }
    });
    server.on('data', (chunk: Buffer) => {
      tally.ledgerBytes += chunk.length;
      for (let at = chunk.indexOf(READY); at >= 0 && unanswered > 0; at = chunk.indexOf(READY, at + 1)) unanswered--;
    });
    client.on('error', () => server.destroy()).pipe(server);
    server.on('error', () => client.destroy()).pipe(client);
  }

  const proxy = createServer({ noDelay: true }, relay);
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  turn.defer(() => proxy.close());
  url.host = `127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  return {
    url: url.href,
    take(): LedgerTally {
      const taken = tally;
      tally = emptyTally();
      return taken;
    },
  };
}
