import { expect, it } from 'vitest';
import { readListing } from '../../../shared/storage/s3-listing.ts';

const listing = (body) =>
  `<?xml version="1.0" encoding="UTF-8"?>\n<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">${body}</ListBucketResult>`;
const WHOLE = '<IsTruncated>false</IsTruncated>';

it('reads names exactly, whatever is escaped in them', () => {
  const object =
    '<Key> a&amp;lt;&#34;&#x1F600;&lt;Key&gt;é </Key><LastModified>2025-01-20T14:49:07.123Z</LastModified><ETag>&quot;e&quot;</ETag><Size>7</Size>';
  const head =
    '<Prefix>p/</Prefix><Delimiter/><IsTruncated>true</IsTruncated><NextContinuationToken>n=</NextContinuationToken>';
  expect(
    readListing(
      listing(`${head}<Contents>${object}</Contents><CommonPrefixes><Prefix>p/0 1/</Prefix></CommonPrefixes>`),
    ),
  ).toEqual({
    IsTruncated: true,
    NextContinuationToken: 'n=',
    CommonPrefixes: [{ Prefix: 'p/0 1/' }],
    Contents: [
      { Key: ' a&lt;"😀<Key>é ', Size: 7, ETag: '"e"', LastModified: new Date(Date.UTC(2025, 0, 20, 14, 49, 7, 123)) },
    ],
  });
});

it('reads a thousand escaped names', () => {
  const objects = Array.from(
    { length: 1000 },
    (_, index) => `<Contents><Key>${index}</Key><ETag>&#34;&quot;</ETag></Contents>`,
  );
  const { Contents } = readListing(listing(WHOLE + objects.join('')));
  expect([Contents.length, Contents[999]]).toMatchObject([1000, { Key: '999', ETag: '""' }]);
});

it.each([
  ['a page of HTML', '<html><body>Please log in</body></html>'],
  ['an answer that was cut short', listing(WHOLE).slice(0, -5)],
  ['one that does not say whether it is whole', listing('<Name>b</Name>')],
])('takes %s for no listing, rather than for an empty one', (_, xml) => {
  expect(readListing(xml)).toBeUndefined();
});
