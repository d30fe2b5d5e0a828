import { html, raw } from 'hono/html';
import { groupBy } from '../../../shared/util/collections.ts';
import { listProblems, type ProblemEntry } from '../../invocation/listings.ts';
import type { Page } from '../parts/layout.ts';
import { matcher, pageOf } from '../parts/paging.ts';
import {
  ago,
  badge,
  empty,
  type Html,
  nothingMatches,
  number,
  searchBox,
  type Tone,
  table,
  theirs,
} from '../parts/parts.ts';
import type { Visit } from '../parts/visit.ts';

const TONES: Record<string, Tone> = {
  parked: 'bad',
  invalid: 'bad',
  refused: 'bad',
  waiting: 'quiet',
  overruled: 'quiet',
};

export async function problemsPage(visit: Visit): Promise<Page> {
  const all = await listProblems(visit.services.ledger);
  return {
    title: 'Problems',
    tab: 'problems',
    lead: 'Whatever is not as its source says. A problem goes by itself once it is settled.',
    body:
      all.length > 0 ? listing(visit, all) : empty('No problems', 'Nothing was skipped, refused or left unresolved.'),
  };
}

function listing(visit: Visit, all: ProblemEntry[]): Html {
  const [q, chosen] = [visit.text('q'), visit.text('cause')];
  const matches = matcher(q);
  const found = all.filter(({ cause, about, message, fix }) => matches(cause, about, message, fix));
  const byCause = groupBy(found, ({ cause }) => cause);
  const [shown, pager] = pageOf(visit, 'problems', chosen ? (byCause.get(chosen) ?? []) : found, { cause: chosen });
  const chip = (cause: string, count: number): Html =>
    html`<a href="${visit.to('problems', { q, cause })}"${cause === chosen && raw(' aria-current="true"')}>${cause || 'all'} <b>${number(count)}</b></a>`;
  const rows = shown.map((problem) => [
    badge(TONES[problem.cause] ?? 'warn', problem.cause),
    html`${problem.about && html`<div class="name">${theirs(problem.about)}</div>`}${theirs(problem.message)}${problem.fix && html`<div class="note">Fix: ${theirs(problem.fix)}${shortcut(visit, problem)}</div>`}`,
    ago(problem.since),
  ]);
  return html`${searchBox(visit, 'problems', 'Table, column or any word', { cause: chosen })}
<nav class="chips" aria-label="Causes">${chip('', found.length)}${[...byCause].map(([cause, own]) => chip(cause, own.length))}</nav>
${rows.length > 0 ? table(['Cause', 'Problem', 'Since'], rows) : nothingMatches(visit, 'problems')}${pager}`;
}

/** If the fix is a command that the console has a page for, a link to that page. */
function shortcut(visit: Visit, { fix = '' }: ProblemEntry): Html | undefined {
  const [, command, id] = /lakeline (approve|dead-letters show) (\S+)$/.exec(fix) ?? [];
  if (!command) return undefined;
  return html` · <a href="${command === 'approve' ? visit.to('held', { q: id }) : visit.to('dead-letter', { id })}">Open</a>`;
}
