import { isAhead } from '../../events/arrival.ts';

const EDITIONS_REMEMBERED = 100;

/** One whole statement of a scope, which is never mixed with another. */
export interface Edition {
  /** The same when it is sent again. */
  id: string;
  /** By its sender's clock. */
  statedAt: number;
  arrivedAt: number;
}

/** What a scope needs to know of its editions to place the next. */
export interface Editions {
  /** The newest date that could be believed. */
  statedAt: number;
  /** When the edition in force arrived. */
  arrivedAt: number;
  /** Its date was in the future, so only its arrival places it. */
  misdated?: true;
  /** Those that their date would not tell from a new one: the misdated, and those of `statedAt`. */
  seen: Pick<Edition, 'id' | 'statedAt'>[];
}

/** For a scope of which only the stamp is known. One in the future yields to any edition. */
export function editionsAt(stamp: number): Editions {
  return { statedAt: isAhead(stamp, Date.now()) ? 0 : stamp, arrivedAt: 0, seen: [] };
}

/** The later date wins. Where dates tie or one is wrong, the later arrival does. Undefined for a repeat or an old one. */
export function withEdition(before: Editions, edition: Edition): { editions: Editions; wins: boolean } | undefined {
  const { id, statedAt, arrivedAt } = edition;
  const misdated = isAhead(statedAt, arrivedAt) || undefined;
  if (before.seen.some((one) => one.id === id) || (!misdated && statedAt < before.statedAt)) return undefined;
  const wins = arrivedAt >= before.arrivedAt || (!misdated && !before.misdated && statedAt > before.statedAt);
  const newest = misdated ? before.statedAt : statedAt;
  const seen = [...before.seen.filter((one) => one.statedAt >= newest), { id, statedAt }].slice(-EDITIONS_REMEMBERED);
  return { wins, editions: { ...before, ...(wins && { arrivedAt, misdated }), statedAt: newest, seen } };
}
