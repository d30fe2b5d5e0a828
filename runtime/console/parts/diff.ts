import { html, raw } from 'hono/html';
import type { JournalEntry, KeptChange } from '../../../shared/engine/journal/entries.ts';
import type { Difference } from '../../../shared/engine/state/describe.ts';
import { ago, badge, counted, type Html, hasLineage, readableKey, sourceName, type Tone, theirs } from './parts.ts';
import type { Visit } from './visit.ts';

/** A longer diff starts folded. */
const LONGEST_OPEN_DIFF = 12;

const TONES: Record<string, Tone> = { create: 'good', restore: 'good', update: 'info', delete: 'bad' };

export function entryCard(visit: Visit, entry: JournalEntry): Html {
  const { functionName, subject, eventId, at, failed, omitted, changes } = entry;
  return html`<article class="card"><div class="run"><strong>${sourceName(functionName)}</strong>
<span class="subject" title="${eventId && `Event ${eventId}`}">${theirs(readableKey(subject))}</span>${failed && badge('bad', 'then failed')}${ago(at)}</div>
${changes.map((change) => changeBlock(visit, change))}
${omitted ? html`<p class="change muted">${counted(omitted, 'further change')} could not be kept in the journal.</p>` : ''}</article>`;
}

export function changeBlock(visit: Visit, { action, type, name, diff = [], details = [], more }: KeptChange): Html {
  const title = hasLineage(type)
    ? html`<a href="${visit.toLineage({ type, fqn: name })}">${theirs(name)}</a>`
    : theirs(name);
  const lines = html`<div class="diff">${diff.map(differenceLines)}${more ? html`<div class="muted">and ${more} more</div>` : ''}</div>`;
  const isOpen = diff.length <= LONGEST_OPEN_DIFF && action !== 'create';
  return html`<div class="change"><div>${badge(TONES[action] ?? 'quiet', action)} <span class="muted">${type}</span> <span class="name">${title}</span></div>
${details.map((line) => html`<div class="note">${theirs(line)}</div>`)}${diff.length === 0 && more ? html`<div class="note">and ${more} more</div>` : ''}
${diff.length > 0 && html`<details${isOpen && raw(' open')}><summary>${counted(diff.length + (more ?? 0), 'difference')}</summary>${lines}</details>`}</div>`;
}

function differenceLines({ name, before, after }: Difference): Html {
  // Custom properties hold times as epoch milliseconds.
  const readable = (value: string): string =>
    name.endsWith('At') && /^\d{13}$/.test(value) ? new Date(Number(value)).toISOString() : value;
  const side = (value: string): Html => html`<b>${theirs(name)}${value && ':'}</b> ${theirs(readable(value))}`;
  return html`${before !== undefined && html`<del>${side(before)}</del>`}${after !== undefined && html`<ins>${side(after)}</ins>`}`;
}
