import { joinFqn, lastName, parentFqn } from '../../shared/catalog/fqn.ts';
import type { DesiredService } from './desired.ts';
import type { Entity } from './entities.ts';
import type { Options } from './options.ts';
import { noteOverrides, type Run } from './run.ts';

export function domainFor({ governance }: Options, service: DesiredService): string | undefined {
  if (service.domain !== undefined || !governance.enabled) return service.domain;
  return joinFqn([governance.domain, ...(governance.layout === 'subdomains' ? [service.name] : [])]);
}

/** Finds a domain. With seeding on, a missing one is made, and so are its parents. */
export async function domainNamed(run: Run, fqn: string): Promise<Entity | undefined> {
  const found = await run.entities.named('domain', fqn);
  if (found || !run.options.governance.enabled) return found;
  const parent = parentFqn(fqn) || undefined;
  if (parent) await domainNamed(run, parent);
  const name = lastName(fqn);
  return run.entities.create('domain', fqn, {
    name,
    parent,
    description: `The data assets of ${name}.`,
    domainType: parent ? 'Source-aligned' : 'Aggregate',
  });
}

/** The default domain and the data product. Subdomains are made when a service is put into one. */
export async function seedGovernance(run: Run): Promise<void> {
  const { enabled, domain, dataProduct } = run.options.governance;
  if (!enabled) return;
  await seedOnce(run, 'domain', domain, () => domainNamed(run, domain));
  if (dataProduct === undefined) return;
  await seedOnce(run, 'dataProduct', dataProduct, async () => {
    await domainNamed(run, domain);
    const body = { name: dataProduct, description: `A data product of ${domain}.`, domains: [domain] };
    return run.entities.create('dataProduct', dataProduct, body);
  });
}

/** Creates the entity only once. If an earlier run saw it and it is gone, somebody deleted or renamed it. */
async function seedOnce(
  run: Run,
  kind: 'domain' | 'dataProduct',
  name: string,
  create: () => Promise<Entity | undefined>,
): Promise<void> {
  const key = `${kind} ${name}`;
  const found = await run.entities.named(kind, name);
  if (!found && run.memory.get(key)) return noteOverrides(run, name, ['deleted']);
  await run.memory.set(key, { id: (found ?? (await create()))?.id, fingerprints: {} });
}
