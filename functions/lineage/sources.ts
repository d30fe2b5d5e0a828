import type { InputField } from '../../events/openlineage-facets.ts';
import type { ColumnPath, EdgeFact } from '../../shared/claims/claim.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import { byText, canonicalJson, groupBy, unique, uniqueBy } from '../../shared/collections.ts';
import type { EventDatasets, Output, Seen } from './event-datasets.ts';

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

/** An input that a facet names, and the output's column that it feeds, if it feeds one. */
interface Feed {
  input: InputField;
  column?: string;
}

/** One flow for each output, in their order. */
export function flowsIn({ inputs, outputs, find }: EventDatasets): Flow[] {
  const traced = outputs.map((output) => tracedSources(output, find));
  const explained = new Set(traced.flat().map(({ dataset }) => dataset));
  const listed = inputs.map(({ identity }): Source => ({ dataset: identity.dataset, mappings: [] }));
  const unexplained = listed.filter(({ dataset }) => !explained.has(dataset));
  const alone = new Set(outputs.map(({ identity }) => identity.dataset)).size === 1;

  function furtherSources({ explicit }: Output, isTraced: boolean): Source[] {
    if (explicit) return [];
    // With one output, an input that gives no column still filters or joins. With several, it may be another's.
    if (alone) return listed;
    if (isTraced) return [];
    return unexplained.length > 0 ? unexplained : listed;
  }

  const untracedBasis = inputs.length === 0 ? 'borrowed' : alone ? 'listed' : 'guessed';
  return outputs.map((output, index) => {
    const own = traced[index] ?? [];
    const isTraced = output.explicit !== undefined || own.length > 0;
    const all = uniqueBy([...own, ...furtherSources(output, isTraced)], ({ dataset }) => dataset);
    const sources = all
      .filter(({ dataset }) => dataset !== output.identity.dataset && dataset !== output.identity.location)
      .sort((one, other) => byText(one.dataset, other.dataset));
    return { sources, basis: isTraced ? 'traced' : untracedBasis, readsItself: sources.length < all.length };
  });
}

/** The datasets that an output's facets name as its sources. */
export function tracedDatasets({ outputs, find }: EventDatasets): Seen[] {
  return unique(outputs.flatMap(feedsOf).flatMap(({ input }) => find(input) ?? []));
}

function tracedSources(output: Output, find: EventDatasets['find']): Source[] {
  const found = feedsOf(output).flatMap(({ input, column }): Source[] => {
    const source = find(input);
    if (!source) return [];
    const { dataset, isMetadata } = source.identity;
    if (column === undefined || input.field === undefined || !isDirect(input) || isMetadata)
      return [{ dataset, mappings: [] }];
    return [{ dataset, mappings: [{ from: pathIn(source, input.field), to: pathIn(output, column) }] }];
  });
  return [...groupBy(found, ({ dataset }) => dataset)].map(([dataset, own]) => {
    const byContent = new Map(own.flatMap((source) => source.mappings).map((one) => [canonicalJson(one), one]));
    return {
      dataset,
      mappings: [...byContent].sort(([one], [other]) => byText(one, other)).map(([, mapping]) => mapping),
    };
  });
}

/** Explicit lineage outranks column lineage. */
function feedsOf({ facets: { columnLineage }, explicit }: Output): Feed[] {
  const feeds = (inputs: InputField[], column?: string): Feed[] =>
    inputs.filter(({ type }) => type?.toUpperCase() !== 'JOB').map((input) => ({ input, column }));
  if (explicit) {
    const columns = Object.entries(explicit.fields ?? {});
    return [...feeds(explicit.inputs), ...columns.flatMap(([column, { inputs }]) => feeds(inputs, column))];
  }
  const columns = Object.entries(columnLineage?.fields ?? {});
  return [
    ...feeds(columnLineage?.dataset ?? []),
    ...columns.flatMap(([column, { inputFields }]) => feeds(inputFields, column)),
  ];
}

/** A column that only filters, joins or groups gives the output no value. */
function isDirect({ transformations }: InputField): boolean {
  return transformations.length === 0 || transformations.some(({ type }) => type?.toUpperCase() !== 'INDIRECT');
}

/** `address.city` is a member of a struct, unless the schema has a column of that very name. */
function pathIn({ facets }: Seen, field: string): ColumnPath {
  const isWhole = !field.includes('.') || facets.schema?.fields.some(({ name }) => name === field);
  return isWhole ? [field] : field.split('.');
}
