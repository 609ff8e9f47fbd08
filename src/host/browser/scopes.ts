// A page has no way to read the variables that a function closes over.
export const readScopes = (_fn: object): undefined => undefined;
