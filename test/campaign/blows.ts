import { MODES, type Mode, type Setting } from './workers.ts';

/** Each blow comes once in so many events, in these modes. */
const BLOWS = {
  'worker killed': [1000, MODES],
  'ledger restart': [3500, MODES],
  'catalog outage': [3500, MODES],
  'long catalog outage': [3500, MODES],
  'storage outage': [3500, MODES],
  'broker restart': [5000, ['kafka', 'knative']],
  'dispatcher killed': [2500, ['knative']],
  'receiver killed': [5000, ['knative']],
  'gateway killed': [5000, ['knative']],
} satisfies Record<string, [number, readonly Mode[]]>;

export type Blow = keyof typeof BLOWS;

/** Evenly spread, in a seeded order. The shortest campaign has each kind once. */
export function blowsFor(events: number, { mode, dice }: Setting): { turn: number; blow: Blow }[] {
  const blows = Object.entries<[number, readonly Mode[]]>(BLOWS).flatMap(([blow, [every, modes]]): Blow[] =>
    modes.includes(mode) ? Array(Math.ceil(events / every)).fill(blow) : [],
  );
  return dice
    .shuffled(blows)
    .map((blow, index) => ({ turn: Math.floor((events * (index + 1)) / (blows.length + 1)), blow }));
}
