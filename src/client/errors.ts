/** Relay refused a call, or could not be reached. The message says what to do. */
export class RelayError extends Error {
  override readonly name = "RelayError";
  /** The HTTP status; undefined if no answer came. */
  readonly status: number | undefined;
  /** The API's error code, or else `connection_failed` or `unexpected_answer`. */
  readonly code: string;
  readonly param: string | null;

  constructor(
    error: { code: string; message: string; param?: string | null },
    status?: number,
    cause?: unknown,
  ) {
    super(error.message, cause === undefined ? undefined : { cause });
    this.status = status;
    this.code = error.code;
    this.param = error.param ?? null;
  }
}
