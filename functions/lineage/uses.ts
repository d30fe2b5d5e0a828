import type { LineageDataset, LineageEvent } from '../../events/openlineage.ts';
import type { Identifier } from '../../events/openlineage-facets.ts';
import type { Structure } from '../../shared/claims/claim.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import { unique, uniqueBy } from '../../shared/collections.ts';
import type { Clients } from '../../shared/function.ts';
import { type Identity, identify } from '../../shared/openlineage/identify.ts';
import { type Curation, curationIn } from './curation.ts';
import { renamesIn } from './renames.ts';
import { columnsIn } from './schema.ts';
import { type Flow, flowsInto, type Output } from './sources.ts';

/** What one event says that its run did with one dataset. Runs that do the same give equal uses. */
export interface Use extends Pick<Identity, 'location' | 'format'> {
  /** `alter` changes a table without writing data to it, and `mention` is no proof that it exists. */
  action: 'mention' | 'read' | 'write' | 'alter' | 'drop' | 'rename';
  /** Nothing that the dataset held before is left. */
  empties?: true;
  flow?: Flow;
  structure?: Pick<Structure, 'columns' | 'covers'>;
  curation?: Curation;
  renamedTo?: Dataset;
  inferred?: true;
}

export interface Seen {
  identity: Identity;
  facets: LineageDataset['facets'];
}

export interface Uses {
  uses: { dataset: Dataset; use: Use }[];
  inputs: Seen[];
  outputs: Seen[];
}

export async function usesIn(event: LineageEvent, clients: Clients): Promise<Uses> {
  const { integration, jobType } = event.job?.facets.jobType ?? {};
  const isDbt = integration?.toUpperCase() === 'DBT';
  const known = new Map<string, Identity | undefined>();
  const idOf = ({ namespace, name }: Identifier): string => `${namespace} ${name}`;
  const see = (datasets: LineageDataset[]): Seen[] =>
    datasets.flatMap((dataset) => {
      const identity = identify(clients.config, dataset);
      known.set(idOf(dataset), identity);
      return identity ? [{ identity, facets: dataset.facets }] : [];
    });
  const entries = event.job?.facets.lineage?.entries.filter(({ type }) => type?.toUpperCase() !== 'JOB') ?? [];
  const listed = new Set(event.outputs.map(idOf));
  const onlyExplicit = entries.filter((entry) => !listed.has(idOf(entry))).map((entry) => ({ ...entry, facets: {} }));
  // dbt's tests "write" tables of failures that do not exist.
  const written = isDbt && jobType?.toUpperCase() === 'TEST' ? [] : [...event.outputs, ...onlyExplicit];
  const outputs: Output[] = see([...written, ...(event.dataset ? [event.dataset] : [])]);
  const inputs = see(event.inputs);
  // Facets name a dataset without its symlinks, so they are matched to the event's own datasets first.
  const find = (identifier: Identifier): Identity | undefined => {
    if (!known.has(idOf(identifier))) known.set(idOf(identifier), identify(clients.config, identifier));
    return known.get(idOf(identifier));
  };
  for (const output of outputs) {
    output.explicit =
      output.facets.lineage ?? entries.find((entry) => find(entry)?.dataset === output.identity.dataset);
  }

  const flows = flowsInto(
    outputs,
    inputs.map(({ identity }) => identity),
    find,
  );
  const sources = flows.flatMap((flow) => flow.sources);
  const mapped = (dataset: Dataset): string[] =>
    sources.flatMap((source) => (source.dataset === dataset ? source.mappings.map(({ from }) => from[0] ?? '') : []));
  const own = new Set([...inputs, ...outputs].map(({ identity }) => identity.dataset));
  const unlisted = uniqueBy(
    [...known.values()].filter((one) => one !== undefined),
    ({ dataset }) => dataset,
  ).filter(({ dataset }) => !own.has(dataset));
  const uses = [
    ...outputs.map((output, index) => ({
      dataset: output.identity.dataset,
      use: outputUse(event, output, flows[index] as Flow, isDbt),
    })),
    ...inputs.map((input) => {
      const columns = mapped(input.identity.dataset);
      // dbt lists ephemeral models as inputs, and sources under their aliases. Its column lineage and tests do not.
      const doubtful = isDbt && columns.length === 0 && jobType?.toUpperCase() !== 'TEST';
      return { dataset: input.identity.dataset, use: described(input, doubtful ? 'mention' : 'read', 'some', columns) };
    }),
    // A name that only parsed SQL gives may be a struct or an alias. A path is what the engine read.
    ...unlisted.map((identity) => ({
      dataset: identity.dataset,
      use: described(
        { identity, facets: {} },
        identity.location ? 'read' : 'mention',
        'some',
        mapped(identity.dataset),
      ),
    })),
    ...(await renamesIn(event, outputs, clients)).map(({ from, to, inferred }) => ({
      dataset: from,
      use: { action: 'rename', renamedTo: to, inferred } as const,
    })),
  ];
  return { uses, inputs, outputs };
}

function outputUse(event: LineageEvent, output: Output, flow: Flow, isDbt: boolean): Use {
  const { identity, facets } = output;
  const change = facets.lifecycleStateChange?.lifecycleStateChange;
  if (change === 'DROP') return { action: 'drop', location: identity.location, format: identity.format };
  // Spark says CREATE of every append to a path.
  const creates = change === 'CREATE' && identity.dataset !== identity.location;
  const movesData =
    flow.sources.length > 0 ||
    (event.job !== undefined && change !== 'ALTER' && change !== 'RENAME' && change !== 'TRUNCATE');
  // dbt's schema lists only the columns that somebody documented.
  const whole = !isDbt && (creates || change === 'OVERWRITE' || change === 'ALTER' || event.dataset !== undefined);
  const columns = flow.sources.flatMap(({ mappings }) => mappings.map(({ to }) => to[0] ?? ''));
  return {
    ...described(output, movesData ? 'write' : 'alter', whole ? 'whole' : 'some', columns),
    ...(movesData && { flow }),
    ...((creates || change === 'OVERWRITE' || change === 'TRUNCATE') && { empties: true }),
  };
}

function described(
  { identity, facets }: Seen,
  action: Use['action'],
  covers: Structure['covers'],
  mapped: string[],
): Use {
  const { location, format, isMetadata } = identity;
  if (isMetadata) return { action, location, format };
  const fields = facets.schema?.fields ?? [];
  const columns = columnsIn(
    fields.length > 0
      ? fields
      : unique(mapped)
          .sort()
          .map((name) => ({ name, fields: [] })),
  );
  const structure = { columns, covers: fields.length > 0 ? covers : 'names' };
  return { action, location, format, ...(columns.length > 0 && { structure }), curation: curationIn(facets) };
}
