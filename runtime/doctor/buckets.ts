import type { Config } from '../../shared/config/schema.ts';
import { unique } from '../../shared/util/collections.ts';

/** What the config file says of a bucket. A folder is empty or ends in a slash. */
export interface Bucket {
  name: string;
  /** The config file names it as a place for tables. */
  forTables: boolean;
  /** Folders in which the config file expects tables. */
  tableRoots: string[];
  dbtFolders: string[];
  swept: boolean;
}

/** The bucket and folder of each location, cut before its first placeholder or wildcard. */
function placesOf(locations: string[]): { bucket: string; folder: string }[] {
  return locations.flatMap((location) => {
    const [, bucket, folder = ''] =
      /^s3[an]?:\/\/([^/{*]+)\/((?:[^{*]*\/)?)/i.exec(location.replace(/\/*$/, '/')) ?? [];
    return bucket ? [{ bucket, folder }] : [];
  });
}

function placesIn(config: Config): Record<'swept' | 'ruled' | 'dbt', ReturnType<typeof placesOf>> {
  return {
    swept: placesOf(config.schedule.sweep.roots),
    ruled: placesOf(config.locations.map(({ location }) => location)),
    dbt: placesOf(config.dbt.prefixes.map(({ location }) => location)),
  };
}

/** The buckets that Lakeline is told to read. A rule in `locations` only names tables, so it adds none. */
export function bucketsIn(config: Config): Bucket[] {
  const { swept, dbt } = placesIn(config);
  const names = unique([...config.buckets, ...[...swept, ...dbt].map(({ bucket }) => bucket)]);
  return names.map((name) => bucketNamed(config, name));
}

export function bucketNamed(config: Config, name: string): Bucket {
  const { swept, ruled, dbt } = placesIn(config);
  const folders = (places: typeof dbt): string[] =>
    unique(places.filter(({ bucket }) => bucket === name).map(({ folder }) => folder));
  const tableRoots = folders([...swept, ...ruled]);
  const forTables = tableRoots.length > 0 || config.buckets.includes(name);
  return { name, forTables, tableRoots, dbtFolders: folders(dbt), swept: folders(swept).length > 0 };
}
