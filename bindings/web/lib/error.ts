/** What went wrong, for programs. These are the names of the Rust library's `ErrorKind`. */
export type ErrorKind =
  | "InvalidArgument"
  | "InvalidData"
  | "Unsupported"
  | "LimitExceeded"
  | "Unavailable"
  | "Device"
  | "OutOfMemory";

/** An error with a stable `kind`, and a message for people. */
export class MacroblockError extends Error {
  override readonly name = "MacroblockError";

  constructor(
    readonly kind: ErrorKind,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function invalid(message: string): MacroblockError {
  return new MacroblockError("InvalidArgument", message);
}

/** Makes an error of the plain object that the module throws. */
export function asError(thrown: unknown): Error {
  if (thrown instanceof Error) return thrown;
  const { kind, message } = thrown as { kind: ErrorKind; message: string };
  return new MacroblockError(kind, message);
}
