/** The functions that are shown before they have run, with what would make them. */
export const SOURCES: Record<string, { name: string; hint: string }> = {
  delta: { name: 'Delta', hint: 'Point the bucket’s notifications at /s3, or run lakeline sync' },
  lineage: { name: 'OpenLineage', hint: 'Point producers at /api/v1/lineage' },
  nessie: { name: 'Nessie', hint: 'Set NESSIE_URL' },
  dbt: { name: 'dbt', hint: 'Upload a run’s artifacts, or run lakeline dbt' },
};

export function sourceName(functionName: string): string {
  return SOURCES[functionName]?.name ?? functionName;
}
