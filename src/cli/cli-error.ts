/** Something that the user can put right. It is printed as one clean message, and the exit code is 1. */
export class CliError extends Error {
  override readonly name = "CliError";
}
