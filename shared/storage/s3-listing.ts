import type { ListObjectsV2Output } from '@aws-sdk/client-s3';
import { XMLParser } from 'fast-xml-parser';

interface Listing {
  IsTruncated?: string;
  NextContinuationToken?: string;
  CommonPrefixes?: { Prefix: string }[];
  Contents?: { Key: string; Size?: string; LastModified?: string; ETag?: string }[];
}

const parser = new XMLParser({
  // A key may look like a number, or begin with a space.
  parseTagValue: false,
  trimValues: false,
  // For numeric character references.
  htmlEntities: true,
  removeNSPrefix: true,
  isArray: (name): boolean => name === 'Contents' || name === 'CommonPrefixes',
});

/** Reads a whole answer to ListObjectsV2. Undefined for anything else, which is left to the SDK. */
export function readListing(xml: string): ListObjectsV2Output | undefined {
  if (!xml.trimEnd().endsWith('</ListBucketResult>')) return undefined;
  const listing = (parser.parse(xml) as { ListBucketResult?: Listing }).ListBucketResult;
  if (listing?.IsTruncated !== 'true' && listing?.IsTruncated !== 'false') return undefined;
  return {
    IsTruncated: listing.IsTruncated === 'true',
    NextContinuationToken: listing.NextContinuationToken,
    CommonPrefixes: listing.CommonPrefixes ?? [],
    Contents: (listing.Contents ?? []).map(({ Key, Size = 0, LastModified = 0, ETag }) => ({
      Key,
      Size: Number(Size),
      LastModified: new Date(LastModified),
      ETag,
    })),
  };
}
