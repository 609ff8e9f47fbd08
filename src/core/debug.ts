// What CLARRAY_DEBUG asks to see on stderr. Each level adds to the one before.
import { setting } from "#host/settings";

const level = Number(setting("CLARRAY_DEBUG"));

export const DEBUG = { launches: level >= 1, sources: level >= 2, passes: level >= 3 } as const;

export const logDebug = (text: string): void => console.error(`clarray: ${text}`);
