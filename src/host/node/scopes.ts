// Reads the variables that a function closes over. JavaScript has no way to, but V8's inspector shows them, and in the
// same thread it answers at once. No debugger is enabled, and no port is opened.
import type Inspector from "node:inspector";
import type Vm from "node:vm";
import { loadModule } from "./modules.js";

/** One block, function or module around a function, as it is now. */
export interface ClosureScope {
  /** Such as "Closure (outer)" or "Module". */
  readonly description: string;
  readonly object: Readonly<Record<string, unknown>>;
}

/** The inspector can only reach an object by evaluating its name, so this global exists for the length of one call. */
const MAILBOX = "clarray$scopes";

/** Deno has the answer at once too, but hands it over at the next tick. */
function atOnce(post: () => void): void {
  const { nextTick } = process;
  process.nextTick = (callback, ...args) => callback(...args);
  try {
    post();
  } finally {
    process.nextTick = nextTick;
  }
}

function inspect(session: Inspector.Session): void {
  const ask = <Answer>(method: string, params: object): Answer => {
    let answer: unknown;
    atOnce(() =>
      session.post(method, params, (_, result) => {
        answer = result;
      }),
    );
    return answer as Answer;
  };
  type Runtime = { result: Inspector.Runtime.RemoteObject } & Pick<
    Inspector.Runtime.GetPropertiesReturnType,
    "internalProperties"
  >;
  const { objectId } = ask<Runtime>("Runtime.evaluate", { expression: MAILBOX }).result;
  const { internalProperties } = ask<Runtime>("Runtime.getProperties", { objectId, ownProperties: true });
  ask("Runtime.callFunctionOn", {
    objectId,
    functionDeclaration: `function (scopes) { ${MAILBOX} = scopes; }`,
    arguments: [{ objectId: internalProperties?.find(({ name }) => name === "[[Scopes]]")?.value?.objectId }],
  });
}

/** From the innermost to the global one. Undefined if they can't be read, as under Node's permission model. */
export function readScopes(fn: object): readonly ClosureScope[] | undefined {
  // Under Jest, `globalThis` is a sandbox's, which the inspector doesn't look in.
  const main: Record<string, unknown> = loadModule<typeof Vm>("node:vm").runInThisContext("globalThis");
  let session: Inspector.Session | undefined;
  try {
    session = new (loadModule<typeof Inspector>("node:inspector").Session)();
    session.connect();
    main[MAILBOX] = fn;
    inspect(session);
    const scopes = main[MAILBOX];
    // The list has no prototype.
    return Array.isArray(scopes) ? Array.from(scopes) : undefined;
  } catch {
    return undefined;
  } finally {
    session?.disconnect();
    delete main[MAILBOX];
  }
}
