import { joinFqn } from '../../shared/catalog/fqn.ts';
import type { DesiredService } from './desired.ts';
import { loginFor } from './desired-logins.ts';
import { domainFor, domainNamed } from './domains.ts';
import type { Entity } from './entities.ts';
import { firstLogin } from './login.ts';
import { noteOverrides, pathsOf, type Run, warn } from './run.ts';
import { documentOf, operationsFor, type Setting, settingsIn, valueAt } from './setting.ts';
import { compare, fingerprintsOf } from './three-way.ts';

export interface Service extends Entity {
  serviceType: string;
  connection?: { config?: object };
  domains?: { fullyQualifiedName?: string }[];
}

/** Creates or updates the service and returns it. Undefined if somebody has soft-deleted it. */
export async function setUpService(run: Run, desired: DesiredService): Promise<Service | undefined> {
  const { kind, name, serviceType } = desired;
  const settings = desired.connection
    ? settingsIn({ connection: { config: { type: serviceType, ...desired.connection } } })
    : [];
  const observed = await run.entities.named<Service>(kind, joinFqn([name]), 'domains');
  if (!observed) return create(run, desired, settings);
  if (observed.deleted) {
    warn(run, `The service ${name} is soft-deleted, and stays so. Restore it, or switch it off in the config`);
    return undefined;
  }
  const isOurType = observed.serviceType === serviceType;
  const service = isOurType ? await update(run, desired, observed, settings) : observed;
  if (!isOurType)
    warn(run, `The service ${name} is of type ${observed.serviceType}, not ${serviceType}, and keeps its connection`);
  if (
    observed.serviceType === 'Hive' &&
    Object.keys(valueAt(observed, 'connection.config.metastoreConnection') ?? {}).length
  ) {
    warn(
      run,
      `The service ${name} has a metastoreConnection, which makes Spark tables show one stub column. Remove it`,
    );
  }
  return service;
}

async function create(run: Run, desired: DesiredService, settings: Setting[]): Promise<Service> {
  const { kind, name, serviceType } = desired;
  const { memory, entities } = run;
  const fingerprints = fingerprintsOf(settings, memory.salt);
  await memory.set(`${kind} ${name}`, { fingerprints });
  const document = await withLogin(run, desired, settings);
  const created = await entities.create<Service>(kind, joinFqn([name]), { name, serviceType, ...document });
  await memory.set(`${kind} ${name}`, { id: created.id, fingerprints });
  return created;
}

async function update(run: Run, desired: DesiredService, observed: Service, settings: Setting[]): Promise<Service> {
  const { kind, name } = desired;
  let { connection } = observed;
  const { memory, entities } = run;
  const key = `${kind} ${name}`;
  const { apply, overridden, fingerprints } = compare(
    settings,
    observed,
    memory.fingerprintsFor(key, observed.id),
    memory.salt,
  );
  if (connection?.config) {
    await entities.patch(kind, observed, operationsFor(observed, apply), pathsOf(apply));
    noteOverrides(run, name, pathsOf(overridden));
  } else if (settings.length > 0) {
    // Our functions create services without a connection, so a missing connection is not an operator's override.
    ({ connection } = await withLogin(run, desired, settings));
    await entities.patch(kind, observed, [{ op: 'add', path: '/connection', value: connection }], ['connection']);
  }
  await memory.set(key, { id: observed.id, fingerprints });
  return { ...observed, connection };
}

async function withLogin(run: Run, desired: DesiredService, settings: Setting[]): Promise<Pick<Service, 'connection'>> {
  const { kind, name, serviceType, pipelines } = desired;
  const isNeeded = pipelines.some(({ schedule }) => schedule !== '');
  const login = await firstLogin(run, `${kind} ${name}`, loginFor(run.options, serviceType), isNeeded);
  return documentOf([...settings, ...login]);
}

export async function assignDomain(run: Run, desired: DesiredService, service: Service): Promise<void> {
  const { memory, entities } = run;
  const fqn = domainFor(run.options, desired);
  if (fqn === undefined) return;
  const key = `domain of ${desired.kind} ${desired.name}`;
  const last = memory.fingerprintsFor(key, service.id);
  const domain = service.domains?.[0]?.fullyQualifiedName;
  const { apply, overridden, fingerprints } = compare([{ path: 'domain', value: fqn }], { domain }, last, memory.salt);
  const neverHadOne = domain === undefined && last.domain === undefined;
  if (apply.length > 0 || neverHadOne) {
    const target = await domainNamed(run, fqn);
    if (!target) return warn(run, `The domain ${fqn} of ${desired.name} does not exist, and seeding is switched off`);
    const value = [{ id: target.id, type: 'domain' }];
    await entities.patch(desired.kind, service, [{ op: 'add', path: '/domains', value }], [`domain ${fqn}`]);
  } else {
    noteOverrides(run, desired.name, pathsOf(overridden));
  }
  await memory.set(key, { id: service.id, fingerprints });
}
