/** A variable's value, or undefined if it has none. Docker's --env-file keeps the quotes around a value. */
export const readVariable = (env: Readonly<Record<string, string | undefined>>, name: string): string | undefined =>
  env[name]?.trim().replace(/^(["'])(.*)\1$/, "$2") || undefined;
