// Settings come from environment variables.
export const setting = (name: string): string | undefined => process.env[name];
