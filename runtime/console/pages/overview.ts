import { html } from 'hono/html';
import { type Freshness, readFreshness, sentAt } from '../../../shared/engine/journal/freshness.ts';
import { deadLetters } from '../../../shared/ledger/dead-letters.ts';
import { unique } from '../../../shared/util/collections.ts';
import { listProblems } from '../../invocation/listings.ts';
import { entryCard } from '../parts/diff.ts';
import type { Page } from '../parts/layout.ts';
import { stretchOf } from '../parts/paging.ts';
import {
  ago,
  badge,
  duration,
  type Html,
  number,
  readableKey,
  SOURCES,
  sourceName,
  type Tone,
  table,
  theirs,
} from '../parts/parts.ts';
import type { Visit } from '../parts/visit.ts';
import { noChangesYet, recentEntries } from './changes.ts';

const ENTRIES_SHOWN = 5;

export async function overviewPage(visit: Visit): Promise<Page> {
  const { ledger } = visit.services;
  const [problems, letters, freshness, recent] = await Promise.all([
    listProblems(ledger),
    stretchOf(ledger, deadLetters, { after: '', most: 999 }, () => true),
    readFreshness(ledger),
    recentEntries(visit, { most: ENTRIES_SHOWN }),
  ]);
  const held = problems.filter(({ cause }) => cause === 'held').length;
  const tile = (page: string, count: number, tone: Tone, label: string, isCut = false): Html =>
    html`<a class="card tile" href="${visit.to(page)}"><strong class="${count > 0 ? tone : 'good'}">${number(count)}${isCut && '+'}</strong> ${label}</a>`;
  const sources = unique([...Object.keys(SOURCES), ...[...freshness.keys()].sort()]);
  return {
    title: 'Overview',
    tab: '',
    body: html`<div class="tiles">${tile('problems', problems.length, 'warn', 'Problems')}
${tile('held', held, 'warn', 'Held deletions and moves')}
${tile('dead-letters', letters.items.length, 'bad', 'Dead letters', letters.next !== undefined)}</div>
<h2>Freshness</h2>
${table(
  ['Source', 'State', 'Last event', 'Last change', 'Delay', 'Last failure'],
  sources.map((name) => freshnessRow(name, freshness.get(name))),
)}
<div class="tools"><h2>Recent changes</h2><a href="${visit.to('changes')}">All changes →</a></div>
${recent.items.length > 0 ? recent.items.map((entry) => entryCard(visit, entry)) : noChangesYet()}`,
  };
}

function freshnessRow(name: string, { lastEvent, lastChange, lastFailure }: Freshness = {}): (Html | string)[] {
  const source = html`<strong>${sourceName(name)}</strong>`;
  const none = ago(undefined);
  if (!lastEvent) {
    return [
      source,
      badge('quiet', 'no events yet'),
      html`<span class="muted">${SOURCES[name]?.hint}</span>`,
      none,
      none,
      none,
    ];
  }
  const { subject, reason } = lastFailure ?? {};
  return [
    source,
    lastEvent === lastFailure ? badge('bad', 'last event failed') : badge('good', 'ok'),
    ago(lastEvent === lastFailure ? sentAt(lastEvent) : lastEvent.at),
    ago(lastChange?.at),
    lastChange ? html`<span class="whole">${duration(lastChange.delayMs)}</span>` : none,
    lastFailure
      ? html`<details><summary>${ago(lastFailure.at)}</summary><div class="name">${theirs(readableKey(subject))}</div>${theirs(reason)}</details>`
      : none,
  ];
}
