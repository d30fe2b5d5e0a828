import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import { type Dataset, isInOurNamespace, tableCatalogOf } from '../../shared/claims/dataset.ts';
import { claims } from '../../shared/claims/store.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import type { Work } from '../../shared/engine/state/work.ts';
import type { Context } from '../../shared/function.ts';
import {
  type AddressKind,
  ENVIRONMENTS,
  type Environments,
  hostOf,
  readEnvironments,
} from '../../shared/resolver/environments.ts';
import { isTableCatalogService } from '../../shared/resolver/request.ts';
import { namespaceRuleFor } from '../../shared/resolver/rules.ts';
import { coveringJob, coveringLocation, coveringNamespace, excludesAnything } from '../../shared/resolver/selection.ts';
import { isOurMetastore, noteApart } from '../../shared/sources/openlineage/place.ts';
import { unique } from '../../shared/util/collections.ts';
import { restageAliases } from './history/aliases.ts';
import { type Home, jobWith, locationsIn, readHistories, rehomed, subjectOf, surveyJobs } from './history/edit.ts';
import type { Occasion } from './history/history.ts';
import { isCovered, type Pipeline, pipelineScope } from './pipeline/pipeline.ts';

const MUTED = 'lineage muted';

/**
 * Applies the current rules to the stored histories, without erasing them. Uses from an address or location that is now
 * known to be another environment's move to a dataset of their own, and an excluded job claims nothing.
 */
export async function applyLineageRules(context: Context): Promise<Work[]> {
  const { clients, engine } = context;
  const { config, ledger } = clients;
  const isGivenUp = (address: string, name = ''): boolean => {
    const service = namespaceRuleFor(config, address, name)?.service;
    return (
      coveringNamespace(config.exclude, address) !== undefined ||
      !(service === undefined || service === config.services.hive || isTableCatalogService(config, service))
    );
  };
  const environments = await readEnvironments(ledger);
  const givenUp = new Set<string>();
  const homeOf: Home = (dataset, { address, location, action }) => {
    if (!isInOurNamespace(dataset)) return dataset;
    if (address !== undefined && (isGivenUp(address) || !isOurMetastore(config, environments, address, dataset))) {
      givenUp.add(hostOf(address));
      return noteApart(environments, dataset, address);
    }
    if (location === undefined || tableCatalogOf(dataset) || !coveringLocation(config.exclude, location))
      return dataset;
    return action === 'rename' ? undefined : location;
  };

  const isMuted = ({ job }: Occasion): boolean =>
    job !== undefined && coveringJob(config.exclude, { name: job }) !== undefined;
  const { datasets, affected } = await surveyJobs(clients, (dataset, history) =>
    history.some(({ use, occasions }) => homeOf(dataset, use) !== dataset || occasions.some(isMuted)),
  );
  for (const pipeline of excludesAnything(config) ? datasets.keys() : []) {
    if (
      pipeline &&
      isCovered(config.exclude, pipeline, await readCheckpoint<Pipeline>(ledger, pipelineScope(pipeline)))
    )
      affected.add(pipeline);
  }
  const earlier = (await readCheckpoint<Dataset[]>(ledger, MUTED)) ?? [];
  // Revisit jobs with an empty claim too: an exclusion that is now lifted may have emptied it.
  const quiet = (await ledger.getAll(claims, [...datasets.keys()].map(pipelineScope))).filter(
    ({ facts }) => facts.length === 0,
  );
  const due = unique([...affected, ...earlier, ...quiet.map(({ scope }) => scope.slice(pipelineScope('').length))]);
  if (due.length === 0) return [];

  const staged = [await withoutHosts(context, givenUp, environments.others)];
  await engine.stage(MUTED, async () => ({ checkpoints: [{ key: MUTED, state: unique([...earlier, ...affected]) }] }));
  const locations = new Set<string>();
  for (const pipeline of due) {
    const find = async (): Promise<Findings> => {
      const before = await readHistories(clients, pipeline, datasets.get(pipeline) ?? []);
      for (const location of locationsIn(before)) locations.add(location);
      return { ...(await jobWith(clients, pipeline, rehomed(before, homeOf))), withdrawn: 'excluded' };
    };
    staged.push(await engine.stage(subjectOf(pipeline), find));
  }
  staged.push(...(await restageAliases(context, locations, 'excluded')));
  await engine.stage(MUTED, async () => ({ checkpoints: [{ key: MUTED, state: [...affected] }] }));
  return staged;
}

/** Removes these hosts from our environment. If none is left, the next address seen becomes ours. */
export function withoutHosts(
  { clients, engine }: Context,
  hosts: Set<string>,
  noted: Environments['others'] = {},
): Promise<Work> {
  return engine.stage(ENVIRONMENTS, async () => {
    const { ours, others, ...rest } = await readEnvironments(clients.ledger);
    const state: Environments = { ...rest, ours: {}, others: { ...noted, ...others } };
    for (const [kind, own] of Object.entries(ours) as [AddressKind, string[]][]) {
      state.ours[kind] = own.filter((host) => !hosts.has(host));
      // Clear `differs`: the comparison may have been with a host that is no longer ours.
      for (const other of state.ours[kind].length < own.length ? Object.values(state.others) : [])
        if (other.kind === kind) delete other.differs;
    }
    return { checkpoints: [{ key: ENVIRONMENTS, state }] };
  });
}
