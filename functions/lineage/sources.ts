import type { LineageDataset } from '../../events/openlineage.ts';
import type { ExplicitLineage, Identifier, InputField } from '../../events/openlineage-facets.ts';
import type { EdgeFact } from '../../shared/claims/claim.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import { byText, canonicalJson, groupBy, uniqueBy } from '../../shared/collections.ts';
import type { Identity } from '../../shared/openlineage/identify.ts';

export interface Source {
  dataset: Dataset;
  mappings: EdgeFact['mappings'];
}

/** Where one output's data came from. */
export interface Flow {
  sources: Source[];
  /**
   * `traced` has column lineage. `listed` is the inputs of a job with one output. `guessed` pairs inputs with
   * one of several outputs for want of better, and `borrowed` takes the inputs of the run's other events.
   */
  basis: 'traced' | 'listed' | 'guessed' | 'borrowed';
  /** The output is among its own inputs, so what it held before lives on. */
  readsItself: boolean;
}

/** Finds what an identifier in a facet stands for. */
export type Find = (identifier: Identifier) => Identity | undefined;

export interface Output {
  identity: Identity;
  facets: LineageDataset['facets'];
  explicit?: ExplicitLineage;
}

export function flowsInto(outputs: Output[], inputs: Identity[], find: Find): Flow[] {
  const traced = outputs.map((output) => tracedSources(output, find));
  const explained = new Set(traced.flatMap((sources) => sources.map((source) => source.dataset)));
  const listed = inputs.map(({ dataset }): Source => ({ dataset, mappings: [] }));
  const unexplained = listed.filter(({ dataset }) => !explained.has(dataset));
  const alone = new Set(outputs.map(({ identity }) => identity.dataset)).size === 1;
  return outputs.map(({ identity, explicit }, index) => {
    const own = traced[index] ?? [];
    // With one output, an input that gives no column still filters or joins. With several, it may be another's.
    const further =
      explicit || (own.length > 0 && !alone) ? [] : alone || unexplained.length === 0 ? listed : unexplained;
    const all = uniqueBy([...own, ...further], ({ dataset }) => dataset).sort((one, other) =>
      byText(one.dataset, other.dataset),
    );
    const sources = all.filter(({ dataset }) => dataset !== identity.dataset && dataset !== identity.location);
    const basis =
      explicit || own.length > 0 ? 'traced' : inputs.length === 0 ? 'borrowed' : alone ? 'listed' : 'guessed';
    return { sources, basis, readsItself: sources.length < all.length };
  });
}

/** The sources that an output's explicit lineage, or else its column lineage, names. */
function tracedSources({ facets: { columnLineage }, explicit }: Output, find: Find): Source[] {
  const byColumn: [string | undefined, InputField[]][] = explicit
    ? [
        [undefined, explicit.inputs],
        ...Object.entries(explicit.fields ?? {}).map(([name, { inputs }]): [string, InputField[]] => [name, inputs]),
      ]
    : [
        [undefined, columnLineage?.dataset ?? []],
        ...Object.entries(columnLineage?.fields ?? {}).map(([name, { inputFields }]): [string, InputField[]] => [
          name,
          inputFields,
        ]),
      ];
  const uses = byColumn.flatMap(([to, fields]) =>
    fields.flatMap((input) => {
      const identity = input.type?.toUpperCase() === 'JOB' ? undefined : find(input);
      const maps = to !== undefined && input.field !== undefined && isDirect(input) && !identity?.isMetadata;
      return identity
        ? [{ dataset: identity.dataset, mappings: maps ? [{ from: [input.field as string], to: [to] }] : [] }]
        : [];
    }),
  );
  return [...groupBy(uses, ({ dataset }) => dataset)].map(([dataset, own]) => ({
    dataset,
    mappings: [
      ...groupBy(
        own.flatMap(({ mappings }) => mappings),
        canonicalJson,
      ),
    ]
      .sort(([one], [other]) => byText(one, other))
      .map(([, [mapping]]) => mapping),
  }));
}

/** A column that only filters, joins or groups gives the output no value. */
function isDirect({ transformations }: InputField): boolean {
  return transformations.length === 0 || transformations.some(({ type }) => type?.toUpperCase() !== 'INDIRECT');
}
