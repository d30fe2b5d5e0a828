import type { ListObjectsV2Output } from '@aws-sdk/client-s3';

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

const WHOLE_LISTING = /^(?:<\?xml[^>]*>)?\s*<ListBucketResult(?: [^>]*)?>(.*)<\/ListBucketResult>\s*$/s;
/** Comments, CDATA, attributes and namespaces, which could hide a name from the patterns here. */
const UNUSUAL_TAG = /<(?!\/?[A-Za-z0-9]+\/?>)/;

/** Reads an answer to ListObjectsV2 in its usual form. Undefined for any other, which is left to the SDK. */
export function readListing(xml: string): ListObjectsV2Output | undefined {
  const body = WHOLE_LISTING.exec(xml)?.[1];
  if (body === undefined || UNUSUAL_TAG.test(body)) return undefined;
  const truncated = textOf(body, 'IsTruncated');
  if (truncated !== 'true' && truncated !== 'false') return undefined;
  return {
    IsTruncated: truncated === 'true',
    NextContinuationToken: textOf(body, 'NextContinuationToken'),
    CommonPrefixes: elementsOf(body, 'CommonPrefixes').map((folder) => ({ Prefix: textOf(folder, 'Prefix') })),
    Contents: elementsOf(body, 'Contents').map((object) => ({
      Key: textOf(object, 'Key'),
      Size: Number(textOf(object, 'Size') ?? 0),
      LastModified: new Date(textOf(object, 'LastModified') ?? 0),
      ETag: textOf(object, 'ETag'),
    })),
  };
}

function elementsOf(xml: string, name: string): string[] {
  return xml
    .split(`<${name}>`)
    .slice(1)
    .map((rest) => rest.slice(0, rest.indexOf(`</${name}>`)));
}

function textOf(xml: string, name: string): string | undefined {
  const start = xml.indexOf(`<${name}>`);
  if (start < 0) return undefined;
  const text = xml.slice(start + name.length + 2, xml.indexOf('<', start + 1));
  // A slice would keep the whole listing in memory for as long as the name lives.
  return Buffer.from(text.replace(/&(#x[\da-fA-F]+|#\d+|[a-z]+);/g, characterOf)).toString();
}

function characterOf(whole: string, name: string): string {
  return name.startsWith('#') ? String.fromCodePoint(Number(`0${name.slice(1)}`)) : (ENTITIES[name] ?? whole);
}
