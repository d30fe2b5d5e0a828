import type { LakeEvent } from '../../../events/envelope.ts';
import type { Config } from '../../config/schema.ts';
import { Collection } from '../../ledger/collection.ts';

export type NoticeKind = keyof Config['notices'];

/** An event for a sink. It is stored with its plan, and enters the outbox in the commit that finishes the plan. */
export interface Notice {
  kind: NoticeKind;
  /** The table that it is about. */
  fqn: string;
  /** Epoch ms. Notices are sent in this order. */
  at: number;
  event: LakeEvent;
  /** The sink would not take this one, so it stands aside for the rest. */
  refused?: true;
}

/** What the keys of one line of notices start with. */
export function lineOf({ kind, refused }: Pick<Notice, 'kind' | 'refused'>): string {
  return `${kind} ${refused ? 'refused' : 'due'} `;
}

export const outbox: Collection<Notice> = new Collection<Notice>(
  'notices',
  (notice) => `${lineOf(notice)}${notice.at.toFixed(3).padStart(20, '0')} ${notice.event.id}`,
);
