import { type Env, setting } from '../../shared/util/env.ts';
import { followFile } from '../../shared/util/secret-file.ts';
import { type Holder, holderOfSetting } from './tokens.ts';

/** The same paths as Marquez's and OpenMetadata's, so that a producer changes only its base URL. */
export const LINEAGE_PATHS = ['/api/v1/lineage', '/api/v1/openlineage/lineage'].flatMap((path) => [
  path,
  `${path}/batch`,
]);

const SETTING = 'OPENMETADATA_TOKEN_LINEAGE';

/**
 * The lineage producers' token. After a rotation, bootstrap may leave a `_FORMER` file with the hashes of the old
 * token and its successor. The old token stays valid for as long as that successor is the current one.
 */
export function producerHolders(env: Env): Holder[] {
  const holders = holderOfSetting(env, SETTING, ['lineage']);
  const file = setting(env, `${SETTING}_FILE`);
  if (file === undefined) return holders;
  const pair = followFile(`${file}_FORMER`, (text) =>
    (text.match(/\b[\da-f]{64}\b/g) ?? []).map((hash) => Buffer.from(hash, 'hex')),
  );
  return holders.map((holder) => ({
    caller: holder.caller,
    async hashes(): Promise<Buffer[]> {
      const current = (await holder.hashes()) ?? [];
      const [former, successor] = (await pair()) ?? [];
      return former && current.some((hash) => successor?.equals(hash)) ? [...current, former] : current;
    },
  }));
}
