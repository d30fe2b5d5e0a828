import { html } from 'hono/html';
import { type JournalEntry, journal } from '../../../shared/engine/journal/entries.ts';
import { entryCard } from '../parts/diff.ts';
import type { Page } from '../parts/layout.ts';
import { matcher, type Stretch, stretchLinks, stretchOf } from '../parts/paging.ts';
import { empty, type Html, nothingMatches, readableKey, searchBox, sourceName } from '../parts/parts.ts';
import type { Visit } from '../parts/visit.ts';

const ENTRIES_ON_A_PAGE = 20;

export async function changesPage(visit: Visit): Promise<Page> {
  const [search, after] = [visit.text('q'), visit.text('after')];
  const { items, next } = await recentEntries(visit, { search, after, most: ENTRIES_ON_A_PAGE });
  const none = (): Html => {
    if (next !== undefined) return empty('No match so far', 'Older changes have not been searched yet.');
    return search || after ? nothingMatches(visit, 'changes') : noChangesYet();
  };
  return {
    title: 'Changes',
    tab: 'changes',
    lead: 'What Lakeline wrote to the catalog, newest first.',
    body: html`${searchBox(visit, 'changes', 'Table, source, action or event id')}
${items.length > 0 ? items.map((entry) => entryCard(visit, entry)) : none()}
${stretchLinks(visit, 'changes', next, ['Newest', 'Older'])}`,
  };
}

/** Journal entries, newest first, each with only the changes that match the search. */
export function recentEntries(
  visit: Visit,
  { search = '', after = '', most }: { search?: string; after?: string; most: number },
): Promise<Stretch<JournalEntry>> {
  const matches = matcher(search);
  return stretchOf(visit.services.ledger, journal, { after, most }, ({ json }) => {
    const entry = JSON.parse(json) as JournalEntry;
    const run = [sourceName(entry.functionName), readableKey(entry.subject), entry.eventId];
    const changes = entry.changes.filter(({ action, type, name }) => matches(...run, action, type, name));
    return changes.length > 0 ? { ...entry, changes } : undefined;
  });
}

export function noChangesYet(): Html {
  return empty(
    'No changes yet',
    html`Each write to the catalog appears here with its diff. To start, run <code>lakeline sync s3://BUCKET</code>.`,
  );
}
