/**
 * Nothing is percent-decoded. The metastore holds Hadoop paths, which are plain text:
 * for Spark and Hive, `a%20b` and `a b` are two folders.
 */
export function canonicalLocation(location: string): string {
  return location
    .replace(/\/+$/, '')
    .replace(/^s3[an]:/, 's3:')
    .replace(/^file:\/(?!\/)/, 'file:///');
}

/** Each way in which the metastore may have stored a canonical location. */
export function spellingsOf(location: string): string[] {
  const forms = new Set([
    location,
    location.replace(/^s3:/, 's3a:'),
    location.replace(/^s3:/, 's3n:'),
    location.replace(/^file:\/\/\//, 'file:/'),
  ]);
  return [...forms].flatMap((form) => [form, `${form}/`]);
}
