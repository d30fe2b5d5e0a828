import { html } from 'hono/html';
import { type Resolved, resolve } from '../../../functions/resolve/index.ts';
import { call } from '../../invocation/call.ts';
import { acceptedData } from '../../invocation/routing.ts';
import type { Page } from '../parts/layout.ts';
import { badge, empty, facts, type Html, theirs } from '../parts/parts.ts';
import type { Visit } from '../parts/visit.ts';

export async function resolvePage(visit: Visit): Promise<Page> {
  const [namespace, name] = [visit.text('namespace'), visit.text('name')];
  const help = html`Copy both from an OpenLineage event. For a location, a whole address such as <code>s3://lake/sales.db/orders</code> will do as the name.`;
  const asked = datasetIn(namespace, name);
  return {
    title: 'Resolve a dataset',
    tab: 'resolve',
    lead: 'Which entity a dataset is, and why. Nothing is written.',
    body: html`<form class="card fields" action="${visit.to('resolve')}">
<label>Namespace<input name="namespace" value="${namespace}" placeholder="hive://metastore:9083" spellcheck="false"></label>
<label>Name<input name="name" value="${name}" placeholder="sales.orders" spellcheck="false" required></label>
<button class="primary">Explain</button></form>
${asked ? await explanation(visit, asked) : empty('Give a namespace and a name', help)}`,
  };
}

function datasetIn(namespace: string, name: string): object | undefined {
  if (namespace && name) return { namespace, name };
  const [, start, rest] = /^([a-z][a-z0-9+.-]*:\/\/[^/]+)\/(.+)$/i.exec(name) ?? [];
  return start ? { namespace: start, name: rest } : undefined;
}

async function explanation(visit: Visit, asked: object): Promise<Awaited<Html>> {
  const answer = (await call(visit.services, resolve, acceptedData(resolve, asked))) as unknown as Resolved;
  const { status, type = 'table', fqn, exists, dataset, evidence, because, gravitino, problem, fix } = answer;
  const links = (entity: { type: string; fqn: string }): Html =>
    html`Yes · <a href="${visit.toLineage(entity)}">Lineage</a> · <a href="${visit.toCatalog(entity)}">Open in OpenMetadata</a>`;
  return facts({
    Answer: badge(status === 'resolved' ? 'good' : 'warn', status),
    Entity: fqn && html`<span class="muted">${type}</span> <span class="name">${theirs(fqn)}</span>`,
    'Read as': dataset && theirs(dataset),
    Because: html`${theirs(because)} ${evidence && badge('quiet', evidence)}`,
    'In the catalog': fqn && (exists ? links({ type, fqn }) : 'Not yet'),
    Gravitino: gravitino && theirs(gravitino),
    Problem: problem && theirs(problem),
    Fix: fix && theirs(fix),
  });
}
