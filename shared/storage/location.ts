import { resolve } from 'node:path';
import { InvalidInput } from '../../events/errors.ts';

export interface LocationParts {
  /** In lower case. */
  scheme: string;
  /** The bucket; empty for a local folder. */
  authority: string;
  /** Without a leading slash. */
  path: string;
}

const URI = /^([a-z][a-z0-9+.-]*):\/\/([^/]*)\/?(.*)$/is;
const S3_SCHEMES = new Set(['s3', 's3a', 's3n']);
// Wider than today's AWS rule, since old buckets have capitals and underscores.
const BUCKET = /^[a-z0-9][\w.-]*$/i;

/**
 * The one spelling of a folder: `s3://bucket/plain key` or `file:///absolute/plain path`.
 *
 * An S3 key is taken as written, as the AWS tools take it. A `file:` URI is percent-decoded, so a
 * location that is already canonical must not be parsed again.
 */
export function parseLocation(text: string): string {
  if (text.trim() === '' || text.includes('\0')) throw new InvalidInput(`${JSON.stringify(text)} is not a location`);
  if (/^file:/i.test(text)) return localLocation(pathOfFileUri(text));
  if (!URI.test(text)) {
    if (/^s3[an]?:/i.test(text)) throw new InvalidInput(`${text} is not a location: write s3://bucket/key`);
    return localLocation(text);
  }
  const { scheme, authority, path } = splitLocation(text);
  if (!S3_SCHEMES.has(scheme)) {
    throw new InvalidInput(`${scheme}:// is not supported: give a folder, a file: URI or an s3:// URI`);
  }
  if (!BUCKET.test(authority)) throw new InvalidInput('An s3:// URI must start with a bucket name: s3://bucket/key');
  return `s3://${authority}${tableFolder(`/${path}`)}`;
}

export function splitLocation(location: string): LocationParts {
  const [, scheme, authority = '', path = ''] = URI.exec(location) ?? [];
  if (scheme === undefined) throw new InvalidInput(`${location} is not of the form scheme://authority/path`);
  return { scheme: scheme.toLowerCase(), authority, path };
}

export function joinLocation(folder: string, name: string): string {
  return folder === 'file:///' ? `${folder}${name}` : `${folder}/${name}`;
}

/** Undoes percent-encoding. Writers also put plain paths where a URI belongs, so a stray `%` stays. */
export function decodePath(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

function pathOfFileUri(uri: string): string {
  const path = uri.replace(/^file:(\/\/(localhost)?(?=\/))?/i, '');
  if (!path.startsWith('/') || /^file:\/\/(?!\/|localhost\/)/i.test(uri) || path.includes('%00')) {
    throw new InvalidInput(`${uri} is not a local folder: write file:///absolute/path`);
  }
  return decodePath(path);
}

function localLocation(path: string): string {
  return `file://${tableFolder(resolve(path)) || '/'}`;
}

function tableFolder(path: string): string {
  const names = path.split('/');
  while (names.at(-1) === '') names.pop();
  if (names.at(-1) === '_delta_log') names.pop();
  while (names.at(-1) === '') names.pop();
  return names.join('/');
}

/** One spelling for the ways in which engines and catalogs write a location. Nothing is decoded. */
export function plainLocation(location: string): string {
  const [, scheme = 'file', authority = '', path = ''] =
    /^(?:([a-z][a-z0-9+.-]*):)?(?:\/\/([^/]*))?(.*)$/is.exec(location) ?? [];
  const names = path.split('/');
  while (names.at(-1) === '') names.pop();
  if (names[0] === '') names.shift();
  const plainScheme = scheme.toLowerCase().replace(/^s3[an]$/, 's3');
  return `${plainScheme}://${authority}${names.length > 0 || authority === '' ? '/' : ''}${names.join('/')}`;
}
