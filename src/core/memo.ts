// Remembers a function's results by its arguments.

interface Trie {
  readonly key: unknown;
  readonly next: Map<unknown, Trie>;
  /** The branch that was taken last, which spares most look-ups. */
  last: Trie | undefined;
  result: unknown;
}

const newTrie = (key: unknown): Trie => ({ key, next: new Map(), last: undefined, result: undefined });

function descend(trie: Trie, key: unknown): Trie {
  trie.last = trie.next.get(key);
  if (!trie.last) {
    trie.last = newTrie(key);
    trie.next.set(key, trie.last);
  }
  return trie.last;
}

/** Equal arguments give the very same result. Nothing is forgotten, so they must come from small sets, as dtypes do. */
export function memo<Args extends readonly unknown[], T>(make: (...args: Args) => T): (...args: Args) => T {
  const root = newTrie(undefined);
  return (...args) => {
    let trie = root;
    for (let k = 0; k < args.length; k++)
      trie = trie.last !== undefined && trie.last.key === args[k] ? trie.last : descend(trie, args[k]);
    trie.result ??= make(...args);
    return trie.result as T;
  };
}
