// Warnings go to the console.
export const warn = (code: string, message: string): void => console.warn(`[${code}] ${message}`);
