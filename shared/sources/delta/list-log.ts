import { isJsonObject } from '../../../events/json.ts';
import { joinLocation } from '../../storage/location.ts';
import type { Storage } from '../../storage/storage.ts';
import { ObjectNotFound } from '../../storage/types.ts';
import { isCount, parseOrUndefined } from './format/json.ts';
import { MAX_HISTORY } from './format/limits.ts';
import {
  arrangeLog,
  type LogFile,
  type LogListing,
  logFileOf,
  logFolderOf,
  versionPrefix,
} from './format/log-files.ts';

/** One page of an S3 listing. A log this short is listed whole, with no look at `_last_checkpoint`. */
const SHORT_LOG_FILES = 999;
const MAX_HINT_BYTES = 64 * 1024;

/** Lists the log from a version on. */
export async function listLogFrom(storage: Storage, table: string, version: number): Promise<LogListing> {
  return arrangeLog(await listFiles(storage, logFolderOf(table), version));
}

/** Lists the whole log or, of a long one, the end: a checkpoint, the history before it, and all that follows. */
export async function listLog(storage: Storage, table: string): Promise<LogListing> {
  const start = await listFiles(storage, logFolderOf(table), 0, SHORT_LOG_FILES);
  if (start.length < SHORT_LOG_FILES) return arrangeLog(start);
  const hint = await hintedCheckpoint(storage, table);
  if (hint > MAX_HISTORY) {
    const end = await listLogFrom(storage, table, hint - MAX_HISTORY);
    if (end.checkpoints.some(({ version }) => version >= hint)) return end;
  }
  return listLogFrom(storage, table, 0);
}

async function listFiles(storage: Storage, folder: string, version: number, limit = Infinity): Promise<LogFile[]> {
  const files: LogFile[] = [];
  for await (const entry of storage.list(folder, { after: versionPrefix(version) })) {
    const file = logFileOf(folder, entry);
    if (file && files.push(file) >= limit) break;
  }
  return files;
}

/** The version in `_last_checkpoint`, which may be stale or dangling; 0 when it is missing or unreadable. */
async function hintedCheckpoint(storage: Storage, table: string): Promise<number> {
  let text = '';
  try {
    for await (const piece of storage.stream(joinLocation(logFolderOf(table), '_last_checkpoint'))) {
      text += piece.toString();
      if (text.length > MAX_HINT_BYTES) break;
    }
  } catch (error) {
    if (!(error instanceof ObjectNotFound)) throw error;
  }
  // With a wide checkpoint schema the file is long, but the version comes first.
  const hint = parseOrUndefined(text.replace(/^(\{"version":\d+),.*/s, '$1}'));
  return isJsonObject(hint) && isCount(hint.version) ? hint.version : 0;
}
