import { createContext, use } from "react";
import type { Me, Relay } from "../../../src/client/index.ts";

export interface Session {
  me: Me;
  /** Acts for `account`. */
  relay: Relay;
  /** Undefined while the operator looks at the whole service. */
  account: string | undefined;
  isOperator: boolean;
  /** May test, resend and replay, which support may too. */
  canSend: boolean;
  /** May make every other change as well. */
  canWrite: boolean;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error("useSession needs a sign-in above it");
  return session;
}
