/** The metastore keeps a managed table in `<warehouse>/<db>.db/<table>`. */
export function tableByConvention(location: string): { database: string; table: string } | undefined {
  const [, database, table] = /\/([^/]+)\.db\/([^/]+)$/.exec(location) ?? [];
  return database && table ? { database, table } : undefined;
}
