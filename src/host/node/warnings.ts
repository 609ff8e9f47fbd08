// Warnings go through the process, so that `--no-warnings` and `process.on("warning")` apply to them.
export const warn = (code: string, message: string): void => process.emitWarning(message, { code });
