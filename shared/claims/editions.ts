import { isAhead } from '../../events/arrival.ts';

const EDITIONS_REMEMBERED = 100;

/** One complete version of a scope's facts, which is never merged with another version. */
export interface Edition {
  /** Unchanged when the same edition is sent again. */
  id: string;
  /** By its sender's clock. */
  statedAt: number;
  arrivedAt: number;
}

/** What a scope remembers of past editions, to decide whether the next one wins. */
export interface Editions {
  /** The newest `statedAt` of any edition that was not dated in the future. */
  statedAt: number;
  /** When the edition in force arrived. */
  arrivedAt: number;
  /** The edition in force was dated in the future, so only its arrival time orders it. */
  misdated?: true;
  /** Editions whose repeats cannot be recognised by date: the misdated ones, and those dated `statedAt`. */
  seen: Pick<Edition, 'id' | 'statedAt'>[];
}

/** For a scope that was stored with only a stamp. A stamp in the future loses to any edition. */
export function editionsAt(stamp: number): Editions {
  return { statedAt: isAhead(stamp, Date.now()) ? 0 : stamp, arrivedAt: 0, seen: [] };
}

/**
 * The later date wins; if dates tie or either is in the future, the later arrival wins. Undefined for an edition that
 * is a repeat or is outdated.
 */
export function withEdition(before: Editions, edition: Edition): { editions: Editions; wins: boolean } | undefined {
  const { id, statedAt, arrivedAt } = edition;
  const misdated = isAhead(statedAt, arrivedAt) || undefined;
  if (before.seen.some((one) => one.id === id) || (!misdated && statedAt < before.statedAt)) return undefined;
  const wins = arrivedAt >= before.arrivedAt || (!misdated && !before.misdated && statedAt > before.statedAt);
  const newest = misdated ? before.statedAt : statedAt;
  const seen = [...before.seen.filter((one) => one.statedAt >= newest), { id, statedAt }].slice(-EDITIONS_REMEMBERED);
  return { wins, editions: { ...before, ...(wins && { arrivedAt, misdated }), statedAt: newest, seen } };
}
