import { html } from 'hono/html';
import { deadLetters } from '../../../shared/ledger/dead-letters.ts';
import { clipped } from '../../../shared/util/text.ts';
import { LETTER_ACTIONS } from '../../invocation/call.ts';
import { type LetterEntry, listLetters } from '../../invocation/listings.ts';
import { canReplay } from '../../invocation/parking.ts';
import { buttonForAll, chosenIds, outcomePage } from '../parts/buttons.ts';
import type { Page } from '../parts/layout.ts';
import { matcher, pageOf } from '../parts/paging.ts';
import {
  actionButton,
  ago,
  badge,
  counted,
  empty,
  facts,
  nothingMatches,
  searchBox,
  sourceName,
  table,
  theirs,
} from '../parts/parts.ts';
import type { Visit } from '../parts/visit.ts';
import { messagePage } from './messages.ts';

const LONGEST_EVENT = 50_000;

export async function lettersPage(visit: Visit): Promise<Page> {
  const found = await lettersFound(visit);
  const [shown, pager] = pageOf(visit, 'dead-letters', found);
  const rows = shown.map(({ id, functionName, about, reason, invalid, replayable, parkedAt }) => [
    html`<span class="whole">${sourceName(functionName ?? 'none')}</span> ${invalid && badge('bad', 'invalid')}`,
    html`<a class="name" href="${visit.to('dead-letter', { id })}">${theirs(about)}</a><div class="note">${theirs(reason)}</div>`,
    ago(parkedAt),
    replayable
      ? actionButton(visit, 'replay', { id }, 'Replay', about)
      : html`<span class="muted whole">Not from here</span>`,
  ]);
  const replayAll = buttonForAll(visit, 'replay', 'Replay', found.filter(isReplayable));
  const list = html`<div class="tools">${searchBox(visit, 'dead-letters', 'Location, job or reason')}${replayAll}</div>
${rows.length > 0 ? table(['Source', 'Event', 'Parked', 'Try again'], rows) : nothingMatches(visit, 'dead-letters')}${pager}`;
  const help = 'An event that is invalid, or fails three times, is kept here until it goes through or is discarded.';
  return {
    title: 'Dead letters',
    tab: 'dead-letters',
    lead: 'Events that could not be applied, newest first. All but invalid ones are also tried again every minute.',
    body: found.length > 0 || visit.text('q') ? list : empty('No dead letters', help),
  };
}

export async function letterPage(visit: Visit): Promise<Page> {
  const letter = await visit.services.ledger.get(deadLetters, visit.text('id'));
  if (!letter) return messagePage(visit, 404, 'There is no such dead letter. It may have gone through since.');
  const { id, functionName, reason, parkedAt, event } = letter;
  // A large event is not indented, since indentation multiplies the size of deep JSON.
  const text = JSON.stringify(event, null, JSON.stringify(event).length > LONGEST_EVENT ? 0 : 2);
  const whole = html`<pre class="card">${clipped(text, LONGEST_EVENT)}</pre>
${text.length > LONGEST_EVENT && html`<p>For all of it, run <code>lakeline dead-letters show ${id}</code>.</p>`}`;
  return {
    title: 'Dead letter',
    tab: 'dead-letters',
    body: html`${facts({
      Source: sourceName(functionName ?? 'none'),
      Reason: theirs(reason),
      Parked: ago(parkedAt),
      'Try again': canReplay(letter)
        ? actionButton(visit, 'replay', { id }, 'Replay')
        : 'Not from here: it is no valid event, or it names a local folder.',
      'Give up': html`<code>lakeline dead-letters discard ${id}</code>`,
    })}<h2>Event</h2>${visit.may('dead-letters') ? whole : empty('Not shown', 'Your token may not use dead-letters.')}`,
  };
}

export async function replayPressed(visit: Visit): Promise<Page> {
  const ids = await chosenIds(visit, 'replay', async () => (await lettersFound(visit)).filter(isReplayable));
  const outcome = await LETTER_ACTIONS.replay(visit.services, ids);
  const title = `${outcome.replayed} of ${counted(ids.length, 'dead letter')} went through`;
  return outcomePage(visit, 'dead-letters', title, outcome);
}

async function lettersFound(visit: Visit): Promise<LetterEntry[]> {
  const matches = matcher(visit.text('q'));
  const all = await listLetters(visit.services.ledger);
  return all
    .filter(({ id, functionName = '', about, reason }) => matches(id, sourceName(functionName), about, reason))
    .reverse();
}

function isReplayable({ replayable }: LetterEntry): boolean {
  return replayable;
}
