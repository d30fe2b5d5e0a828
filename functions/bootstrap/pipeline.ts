import type { Operation } from 'fast-json-patch';
import { CatalogError, url } from '../../shared/catalog/api.ts';
import { joinFqn } from '../../shared/catalog/fqn.ts';
import { sameJson } from '../../shared/util/collections.ts';
import type { DesiredService } from './desired.ts';
import { loginFor } from './desired-logins.ts';
import { COLLECTIONS } from './entities.ts';
import { firstLogin } from './login.ts';
import type { Pipeline, Slot } from './match-pipelines.ts';
import { withoutSecrets } from './options.ts';
import { noteOverrides, pathsOf, type Run, warn } from './run.ts';
import type { Service } from './services.ts';
import { documentOf, operationsFor, type Setting, settingsIn } from './setting.ts';
import { compare, fingerprintsOf } from './three-way.ts';

interface Place {
  kind: DesiredService['kind'];
  service: Service;
  slot: Slot;
}

export async function pipelinesOf({ admin }: Run, service: Service): Promise<Pipeline[]> {
  const query = url`?service=${service.fullyQualifiedName}&include=all&limit=1000`;
  const page = await admin.api.get<{ data: Pipeline[] }>(COLLECTIONS.ingestionPipeline + query);
  // Services of different kinds may share a name.
  return (page?.data ?? []).filter((pipeline) => pipeline.service.id === service.id);
}

/** Creates or updates a slot's pipeline. Returns the pipeline only if it exists and is now up to date. */
export async function setUpPipeline(
  run: Run,
  place: Place,
  observed: Pipeline | undefined,
): Promise<Pipeline | undefined> {
  const { slot } = place;
  if (!observed) return create(run, place);
  if (!observed.deleted) return update(run, slot, observed);
  noteOverrides(run, observed.fullyQualifiedName, slot.schedule === '' ? [] : ['deleted']);
  return undefined;
}

export async function startPipeline(run: Run, slot: Slot, pipeline: Pipeline): Promise<void> {
  if (pipeline.enabled === false || slot.schedule === '') return;
  if (run.memory.get(slot.key)?.unstarted) await start(run, slot, pipeline);
  else if (!pipeline.deployed) warn(run, `The pipeline ${pipeline.fullyQualifiedName} is not deployed`);
}

/** Patches a pipeline and keeps its enabled state. Returns whether the patch was stored. */
export async function patchPipeline(
  run: Run,
  observed: Pipeline,
  operations: Operation[],
  details: string[],
): Promise<boolean> {
  const refusal = await edit(run, observed, operations, details);
  const hindrance =
    refusal ?? (run.context.dryRun ? undefined : await setEnabled(run, observed, observed.enabled !== false, true));
  if (hindrance !== undefined) warnOfRunner(run, `${observed.fullyQualifiedName} could not be changed`, hindrance);
  return refusal === undefined;
}

/** An empty schedule only disables the pipeline, and leaves its other settings alone. */
function settingsOf({ schedule, config }: Slot): { content: Setting[]; enabled: Setting } {
  const content = settingsIn({ airflowConfig: { scheduleInterval: schedule }, sourceConfig: { config } });
  return {
    content: schedule === '' ? content.map((setting) => ({ ...setting, unstated: true })) : content,
    enabled: { path: 'enabled', value: schedule !== '' },
  };
}

async function create(run: Run, { kind, service, slot }: Place): Promise<Pipeline | undefined> {
  const { memory, entities } = run;
  const { content, enabled } = settingsOf(slot);
  const note = memory.get(slot.key);
  const fingerprints = fingerprintsOf([...content, enabled], memory.salt, note?.fingerprints);
  const fqn = joinFqn([service.name, slot.name]);
  if (slot.schedule === '') {
    await memory.set(slot.key, { fingerprints });
    return undefined;
  }
  if (note?.id !== undefined && sameJson(note.fingerprints, fingerprints)) {
    noteOverrides(run, fqn, ['deleted']);
    return undefined;
  }
  await memory.set(slot.key, { fingerprints, unstarted: true });
  const body = { name: slot.name, service: { id: service.id, type: kind }, pipelineType: slot.type };
  const document = documentOf([
    ...content,
    ...(await firstLogin(run, slot.key, loginFor(run.options, slot.type), true)),
  ]);
  const created = await entities.create<Pipeline>('ingestionPipeline', fqn, { ...body, ...document });
  await memory.set(slot.key, { id: created.id, fingerprints, unstarted: true });
  return created;
}

/** A change that the runner cannot take now is not noted as applied, so the next run retries it. */
async function update(run: Run, slot: Slot, observed: Pipeline): Promise<Pipeline | undefined> {
  const { memory } = run;
  const { content, enabled } = settingsOf(slot);
  const wasEnabled = observed.enabled !== false;
  const last = memory.fingerprintsFor(slot.key, observed.id);
  const verdict = compare([...content, enabled], { ...observed, enabled: wasEnabled }, last, memory.salt);
  noteOverrides(run, observed.fullyQualifiedName, pathsOf(verdict.overridden));

  const edits = verdict.apply.filter((setting) => setting !== enabled);
  const shouldRun = verdict.apply.includes(enabled) ? !wasEnabled : wasEnabled;
  const hindrance =
    (await edit(run, observed, operationsFor(observed, edits), pathsOf(edits))) ??
    (await setEnabled(run, observed, shouldRun, edits.length > 0));
  if (hindrance !== undefined) {
    warnOfRunner(run, `${observed.fullyQualifiedName} could not be changed`, hindrance);
    return undefined;
  }
  const note = memory.get(slot.key);
  const unstarted = (note?.id ?? observed.id) === observed.id ? note?.unstarted : undefined;
  await memory.set(slot.key, { id: observed.id, fingerprints: verdict.fingerprints, unstarted });
  return { ...observed, enabled: shouldRun };
}

/** The server redeploys a changed pipeline, and stores nothing if it cannot. Returns why the runner is missing. */
async function edit(
  { entities, runner }: Run,
  observed: Pipeline,
  operations: Operation[],
  details: string[],
): Promise<string | undefined> {
  try {
    await entities.patch('ingestionPipeline', observed, operations, details);
    return undefined;
  } catch (error) {
    const missing = error instanceof CatalogError && observed.deployed ? await runner.whyMissing() : undefined;
    if (missing === undefined) throw error;
    return missing;
  }
}

async function setEnabled(run: Run, observed: Pipeline, value: boolean, isStale: boolean): Promise<string | undefined> {
  const { entities, runner, context } = run;
  const name = observed.fullyQualifiedName;
  // Only the toggle route reaches the runner, so get the current state first: a redeployment may have changed it.
  const current = isStale ? await entities.named<Pipeline>('ingestionPipeline', name) : observed;
  if ((current?.enabled !== false) === value) return undefined;
  const details = [value ? 'enabled' : 'disabled'];
  if (!observed.deployed) {
    await entities.patch('ingestionPipeline', observed, [{ op: 'add', path: '/enabled', value }], details);
    return undefined;
  }
  const hindrance = await runner.order('toggleIngestion', observed);
  if (hindrance === undefined) context.report({ action: 'update', type: 'ingestionPipeline', name, details });
  return hindrance;
}

async function start(run: Run, { key }: Slot, pipeline: Pipeline): Promise<void> {
  const { runner, memory, options, context } = run;
  const name = pipeline.fullyQualifiedName;
  const orders = [
    { action: 'deploy', done: 'deployed', isDue: !pipeline.deployed },
    { action: 'trigger', done: 'triggered', isDue: options.triggerPipelines },
  ] as const;
  for (const { action, done } of orders.filter(({ isDue }) => isDue)) {
    const hindrance = await runner.order(action, pipeline);
    if (hindrance !== undefined) {
      return warnOfRunner(run, `${name} is not ${done} yet`, hindrance);
    }
    context.report({ action: 'update', type: 'ingestionPipeline', name, details: [done] });
  }
  await memory.set(key, { id: pipeline.id, fingerprints: memory.fingerprintsFor(key, pipeline.id) });
}

function warnOfRunner(run: Run, outcome: string, hindrance: string): void {
  warn(
    run,
    `The pipeline ${outcome}. The pipeline runner is missing or failed: ${withoutSecrets(run.options, hindrance)}`,
  );
}
