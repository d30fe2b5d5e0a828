import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import type { Turn } from './bench.ts';
import type { Sample } from './figures.ts';

export type LedgerTally = Required<Pick<Sample, 'statements' | 'roundTrips' | 'ledgerBytes'>>;

const emptyTally = (): LedgerTally => ({ statements: 0, roundTrips: 0, ledgerBytes: 0 });

/** Tells the type of each message in one direction. Only a client's first, which starts the session, has none. */
function messageTypes(visit: (type: string) => void, typeBytes: number): (chunk: Buffer) => void {
  let unread = Buffer.alloc(0);
  return (chunk) => {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= typeBytes + 4 && unread.length >= typeBytes + unread.readInt32BE(typeBytes)) {
      visit(unread.toString('latin1', 0, typeBytes));
      [unread, typeBytes] = [unread.subarray(typeBytes + unread.readInt32BE(typeBytes)), 1];
    }
  };
}

/** A new PostgreSQL ledger behind a proxy, which counts the protocol's messages and the bytes of the replies. */
export async function meteredLedger(turn: Turn): Promise<{ url: string; take(): LedgerTally }> {
  const url = new URL(await turn.stack.newDatabase());
  const target = { host: url.hostname, port: Number(url.port || 5432), noDelay: true };
  let tally = emptyTally();

  function relay(client: Socket): void {
    const server = connect(target);
    // Statements that are sent before the last is answered share its round trip.
    let unanswered = 0;
    function noteRequest(type: string): void {
      if (type === 'E' || type === 'Q') tally.statements++;
      if ((type === 'S' || type === 'Q') && unanswered++ === 0) tally.roundTrips++;
    }
    function noteReply(type: string): void {
      if (type === 'Z' && unanswered > 0) unanswered--;
    }
    client.on('data', messageTypes(noteRequest, 0));
    server.on('data', messageTypes(noteReply, 1));
    server.on('data', (chunk: Buffer) => {
      tally.ledgerBytes += chunk.length;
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
