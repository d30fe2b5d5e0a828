import { InvalidInput } from '../../../events/errors.ts';
import { checkBucket } from '../../config/buckets.ts';
import type { Config } from '../../config/schema.ts';
import { plainLocation } from '../../storage/location.ts';
import type { Storage } from '../../storage/storage.ts';
import { readMetadataFile } from '../iceberg/metadata-file.ts';
import { type IcebergTable, tableIn } from '../iceberg/table.ts';
import { type IcebergView, viewIn } from '../iceberg/view.ts';
import type { Content } from './model.ts';

export type Described = IcebergTable | IcebergView | { kind: 'namespace'; description?: string };

/** Goes to the metadata file itself: Nessie's Iceberg REST catalog fails on some that engines write. */
export async function readContent(
  { config, storage }: { config: Config; storage: Storage },
  content: Content,
): Promise<Described> {
  if (content.type === 'NAMESPACE') {
    return { kind: 'namespace', description: content.properties?.comment ?? content.properties?.description };
  }
  const location = plainLocation(content.metadataLocation);
  // Anybody who can commit chooses this location, so it must not lead to a local file.
  if (!location.startsWith('s3://')) throw new InvalidInput('Its metadata file is not at an s3:// location');
  checkBucket(config, location);
  const json = await readMetadataFile(storage, location);
  return content.type === 'ICEBERG_VIEW' ? viewIn(json, content.versionId) : tableIn(json, content);
}
