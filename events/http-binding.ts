import { CONSTANTS, HTTP } from 'cloudevents';
import {
  BATCH_MEDIA_TYPE,
  mediaTypeOf,
  readBinary,
  readStructured,
  STRUCTURED_MEDIA_TYPE,
  toCloudEvent,
} from './content-modes.ts';
import type { LakeEvent } from './envelope.ts';
import { InvalidInput } from './errors.ts';
import { parseJson } from './json.ts';
import { checkBatch } from './limits.ts';

const REQUIRED_HEADERS = ['ce-specversion', 'ce-id', 'ce-source', 'ce-type'];

/** The binary binding, in which the body is the event's data alone. */
export function toHttpMessage(event: LakeEvent): { headers: Record<string, string>; body: string } {
  // The cloudevents package would send a string without its quotes, and cut the time to milliseconds in UTC.
  const body = JSON.stringify(event.data ?? null);
  const { headers } = HTTP.binary({
    ...toCloudEvent(event),
    datacontenttype: CONSTANTS.MIME_JSON,
    time: undefined,
    data: body,
  });
  return { headers: { ...(headers as Record<string, string>), ...(event.time && { 'ce-time': event.time }) }, body };
}

/** Whether the request is meant as CloudEvents. Unlike `HTTP.isEvent`, this is true for invalid ones too. */
export function isCloudEvent(headers: Record<string, string>): boolean {
  const lowered = withLowerCaseNames(headers);
  return (
    mediaTypeOf(lowered['content-type']).startsWith(CONSTANTS.MIME_CE) ||
    REQUIRED_HEADERS.some((name) => name in lowered)
  );
}

/** Reads a request in binary, structured or batch mode. One invalid event refuses its whole batch. */
export function readHttpEvents(headers: Record<string, string>, body: string): LakeEvent[] {
  if (!isCloudEvent(headers)) {
    throw new InvalidInput(
      `The request is not a CloudEvent: it has neither ce- headers nor the content type ${STRUCTURED_MEDIA_TYPE}`,
    );
  }
  const lowered = withLowerCaseNames(headers);
  const mediaType = mediaTypeOf(lowered['content-type']);
  if (mediaType === STRUCTURED_MEDIA_TYPE) return [readStructured(parseJson(body, 'The CloudEvent'), 'The CloudEvent')];
  if (mediaType === BATCH_MEDIA_TYPE) return readBatch(body);
  if (mediaType.startsWith(CONSTANTS.MIME_CE)) {
    throw new InvalidInput(`CloudEvents are read only as ${STRUCTURED_MEDIA_TYPE} or ${BATCH_MEDIA_TYPE}`);
  }
  return [readBinary(lowered, CONSTANTS.EXTENSIONS_PREFIX, body)];
}

function readBatch(body: string): LakeEvent[] {
  const batch = parseJson(body, 'The CloudEvents batch');
  if (!Array.isArray(batch)) throw new InvalidInput('The CloudEvents batch is not an array');
  checkBatch(batch);
  return batch.map((value, index) => readStructured(value, `CloudEvent ${index + 1} of ${batch.length}`));
}

function withLowerCaseNames(headers: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}
