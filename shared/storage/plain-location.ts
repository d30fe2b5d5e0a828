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
