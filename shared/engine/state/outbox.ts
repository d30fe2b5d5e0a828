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
  /** The sink refused this notice, so it is retried separately and blocks no others. */
  refused?: true;
}

/** The key prefix of one queue of notices: a kind's due ones, or its refused ones. */
export function lineOf({ kind, refused }: Pick<Notice, 'kind' | 'refused'>): string {
  return `${kind} ${refused ? 'refused' : 'due'} `;
}

export const outbox: Collection<Notice> = new Collection<Notice>(
  'notices',
  (notice) => `${lineOf(notice)}${notice.at.toFixed(3).padStart(20, '0')} ${notice.event.id}`,
);
