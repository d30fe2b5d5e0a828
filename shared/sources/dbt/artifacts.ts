import { type ArtifactKind, artifactKindOf } from '../../../events/dbt.ts';
import { InvalidInput, TooLarge } from '../../../events/errors.ts';
import { decodeText, parseJson } from '../../../events/json.ts';
import { joinLocation } from '../../storage/location.ts';
import type { Storage, StoredObject } from '../../storage/storage.ts';
import { byText } from '../../util/collections.ts';
import { messageOf } from '../../util/errors.ts';
import { type Reading, readLargeJson } from '../../util/large-json.ts';
import { type CatalogFile, catalogParts, readCatalogFile, type Sightings } from './catalog-file.ts';
import { dateOf, type FileDate } from './file-dates.ts';
import type { RunFolder } from './folders.ts';
import { type Manifest, manifestParts, readManifest } from './manifest.ts';
import { type Result, readResults, resultParts } from './results.ts';

const LARGEST_FILE = 500 * 1024 * 1024;
const LARGEST_WHOLE = 8 * 1024 * 1024;

function trimFor({ name }: StoredObject): Reading['trim'] {
  const kind = artifactKindOf(name);
  return (kind === 'manifest' ? manifestParts : kind === 'catalog' ? catalogParts : resultParts).trim;
}

/** The files of one folder. They may be of different invocations, so each fact has its own time. */
export interface Artifacts {
  location: string;
  manifest: Manifest;
  sightings: Sightings | undefined;
  /** Each with the id of its file. */
  results: (Result & { file: string })[];
  dates: { manifest: FileDate; catalog: FileDate | undefined; results: FileDate[] };
}

/** Reads one folder. A damaged file other than the manifest is passed to `onDamage` and skipped. */
export async function readArtifacts(
  storage: Storage,
  { location, files }: RunFolder,
  onDamage: (file: string, error: InvalidInput) => void,
): Promise<Artifacts> {
  async function read<Content>(file: StoredObject, reader: (json: unknown, what: string) => Content): Promise<Content> {
    const path = joinLocation(location, file.name);
    if (file.size > LARGEST_FILE) throw new TooLarge(`${path} is larger than ${LARGEST_FILE} bytes`);
    const json = await readLargeJson(file.size > LARGEST_WHOLE ? storage.stream(path) : [await storage.read(path)], {
      what: path,
      largestWhole: LARGEST_WHOLE,
      parseWhole: (bytes) => parseJson(textOf(bytes, path), path),
      trim: trimFor(file),
    });
    return reader(json, path);
  }
  async function readAll<Content>(
    kinds: ArtifactKind[],
    reader: (json: unknown, what: string) => Content,
  ): Promise<[Content, StoredObject][]> {
    const contents: [Content, StoredObject][] = [];
    const matching = files.filter(({ name }) => kinds.some((kind) => kind === artifactKindOf(name)));
    for (const file of matching.sort((one, other) => byText(one.name, other.name))) {
      try {
        contents.push([await read(file, reader), file]);
      } catch (error) {
        if (!(error instanceof InvalidInput) || kinds.includes('manifest')) throw error;
        onDamage(joinLocation(location, file.name), error);
      }
    }
    return contents;
  }
  const [[manifest, manifestFile]] = (await readAll(['manifest'], readManifest)) as [[Manifest, StoredObject]];
  const [catalog] = await readAll<CatalogFile>(['catalog'], readCatalogFile);
  const runs = (await readAll(['results', 'freshness'], readResults)).map(([results, file]) => ({
    results,
    date: dateOf(
      file,
      results.reduce((newest, { at }) => Math.max(newest, at), 0),
    ),
  }));
  return {
    location,
    manifest,
    sightings: catalog?.[0].sightings,
    results: runs.flatMap(({ results, date }) => results.map((result) => ({ ...result, file: date.id }))),
    dates: {
      manifest: dateOf(manifestFile, manifest.at),
      catalog: catalog && dateOf(catalog[1], catalog[0].at),
      results: runs.map(({ date }) => date),
    },
  };
}

function textOf(bytes: Buffer, path: string): string {
  try {
    return decodeText(bytes);
  } catch (error) {
    throw new InvalidInput(`Cannot read ${path}: ${messageOf(error)}`);
  }
}
