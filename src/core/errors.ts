/** The base of every error that clarray throws, except `RangeError` and `TypeError` for a bad JavaScript value. */
export class ClarrayError extends Error {
  override name = "ClarrayError";
}

/** Shapes or axes that don't fit the operation. */
export class ShapeError extends ClarrayError {
  override name = "ShapeError";
}

/** A dtype that is unknown or doesn't fit the operation, or a number that doesn't fit a dtype. */
export class DTypeError extends ClarrayError {
  override name = "DTypeError";
}

/** An index that is malformed or out of range. */
export class IndexError extends ClarrayError {
  override name = "IndexError";
}

/** A kernel function that uses something outside the kernel language. */
export class TranslationError extends ClarrayError {
  override name = "TranslationError";
}

/** A program that the device's compiler refused. */
export class BuildError extends ClarrayError {
  override name = "BuildError";
  /** The compiler's own output. */
  readonly log: string;

  constructor(message: string, log: string, options?: ErrorOptions) {
    super(message, options);
    this.log = log;
  }
}

/** A kernel that failed while it ran, such as by an index out of range. */
export class KernelError extends ClarrayError {
  override name = "KernelError";
}

/** A device that is missing, lacks an ability or has failed. */
export class DeviceError extends ClarrayError {
  override name = "DeviceError";
}

/** A device with too little memory left. It stays usable. */
export class OutOfMemoryError extends ClarrayError {
  override name = "OutOfMemoryError";
}

/** A file that is cut short, damaged or of another format. */
export class FormatError extends ClarrayError {
  override name = "FormatError";
}

/** A matrix that has no such factorisation, such as a singular one. It is found on the device, so a wait or read throws it. */
export class LinAlgError extends ClarrayError {
  override name = "LinAlgError";
}
