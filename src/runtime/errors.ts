export interface ErrorDetails {
  /** What the reader should do next. */
  fix?: string;
  /** The same call may succeed if simply made again. Only such errors are retried without a person. */
  transient?: boolean;
  /** Output of the command that failed. */
  output?: string;
  cause?: unknown;
}

/** An error meant for a person: what was tried, where, and what came back. `code` is stable. */
export class UpkeelError extends Error {
  override readonly name = "UpkeelError";

  constructor(
    readonly code: string,
    message: string,
    readonly details: ErrorDetails = {},
  ) {
    super(message, { cause: details.cause });
  }
}

export const isTransient = (error: unknown): boolean => error instanceof UpkeelError && !!error.details.transient;

export const hasCode = (error: unknown, code: string): error is UpkeelError =>
  error instanceof UpkeelError && error.code === code;

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The message followed by its fix, if it has one. */
export const explain = (error: unknown): string =>
  error instanceof UpkeelError && error.details.fix ? `${error.message} ${error.details.fix}` : messageOf(error);
