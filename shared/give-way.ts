import { setImmediate as nextTurn } from 'node:timers/promises';

let last: Promise<void> = Promise.resolve();

/**
 * For a backlog that keeps the processor busy. All its tasks together take one step in each turn of the event loop,
 * so an event of another function, which waits dozens of times for the ledger and the catalog, is not held up.
 */
export function giveWay(): Promise<void> {
  last = last.then(() => nextTurn());
  return last;
}
