export function table(rows: readonly (readonly string[])[]): string[] {
  const widest = (column: number) => rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0);
  // The last column is not padded, since one long reason would widen every line.
  const widths = (rows[0] ?? []).slice(0, -1).map((_, column) => widest(column));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}
