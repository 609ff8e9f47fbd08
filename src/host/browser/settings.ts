// Settings are global variables, with the names that Node's environment variables have.
export const setting = (name: string): string | undefined => Reflect.get(globalThis, name)?.toString();
