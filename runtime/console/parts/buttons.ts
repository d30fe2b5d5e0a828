import { html } from 'hono/html';
import { InvalidInput } from '../../../events/errors.ts';
import { keptOf } from '../../../shared/engine/journal/entries.ts';
import { digest } from '../../../shared/util/collections.ts';
import { type Caller, demand } from '../../access/caller.ts';
import type { Outcome } from '../../invocation/call.ts';
import { changeBlock } from './diff.ts';
import type { Page } from './layout.ts';
import { PAGE_SIZE } from './paging.ts';
import { actionButton, counted, type Html, number, table, theirs } from './parts.ts';
import type { Visit } from './visit.ts';

type Action = 'approve' | 'replay';
type Listed = { id: string }[];

const fingerprint = (listed: Listed): string => digest(listed.map(({ id }) => id).sort());

/** A button that acts on every search result, on all pages. The form carries a fingerprint of their ids. */
export function buttonForAll(visit: Visit, action: Action, verb: string, listed: Listed): Html | false {
  const fields = { q: visit.text('q'), seen: fingerprint(listed) };
  return listed.length > 1 && actionButton(visit, action, fields, `${verb} all ${number(listed.length)}`);
}

/** The ids that a button was pressed for. An "all" button is refused if the list has changed since it was shown. */
export async function chosenIds(
  visit: Visit,
  action: Action,
  list: (visit: Visit) => Promise<Listed>,
): Promise<string[]> {
  const caller = visit.caller as Caller;
  demand(caller, action);
  const listed = visit.text('id') ? [{ id: visit.text('id') }] : await list(visit);
  if (!visit.text('id') && (listed.length === 0 || fingerprint(listed) !== visit.text('seen'))) {
    throw new InvalidInput('The list has changed since it was shown, so nothing was done. Look at it again.');
  }
  const ids = listed.map(({ id }) => id);
  visit.host.log.info(
    { caller: caller.name, action, count: ids.length, ids: ids.slice(0, 10) },
    'pressed in the console',
  );
  return ids;
}

export function outcomePage(visit: Visit, tab: NonNullable<Page['tab']>, title: string, outcome: Outcome): Page {
  const { changes, failures } = outcome;
  const failed = failures.slice(0, PAGE_SIZE).map(({ subject, reason }) => [theirs(subject), theirs(reason)]);
  const shown = changes.slice(0, PAGE_SIZE).map((change) => changeBlock(visit, keptOf(change)));
  return {
    title,
    tab,
    lead: html`${counted(changes.length, 'change')} to the catalog, ${counted(failures.length, 'failure')}. <a href="${visit.to(tab)}">Back to the list</a>`,
    body: html`${failed.length > 0 && table(['Failed', 'Reason'], failed)}${shown.length > 0 && html`<div class="card">${shown}</div>`}
${changes.length > shown.length && html`<p><a href="${visit.to('changes')}">All changes →</a></p>`}`,
  };
}
