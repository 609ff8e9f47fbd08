// What commands print besides their results: progress, failures and aligned columns.

/** Shows one line that replaces the last, on a terminal only. An empty text clears it. */
export function showProgress(text: string): void {
  const { stderr } = process;
  if (stderr.isTTY) stderr.write(`\r${text.slice(0, (stderr.columns || 80) - 1)}\x1b[K`);
}

/** Prints an error without its stack, and makes the exit status 1. */
export function reportFailure(error: unknown): void {
  showProgress("");
  console.error(`clarray: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}

export function printColumns(rows: readonly (readonly string[])[]): void {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const padded = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column])));
  for (const row of padded) console.log(row.join("  ").trimEnd());
}
