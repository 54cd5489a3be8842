import type { Body, Endpoint } from "../../../src/client/index.ts";
import { useWriteOnly } from "./write-only.ts";

type Auth = Body<"POST /public/v1/webhook_endpoints">["auth"];

export const AUTH_NAMES = { basic: "Basic", oauth2: "OAuth 2 client credentials" };

const BLANK = {
  username: "",
  password: "",
  token_url: "",
  client_id: "",
  client_secret: "",
  scope: "",
  audience: "",
};

export type AuthField = keyof typeof BLANK;
export type AuthType = keyof typeof AUTH_NAMES | "";
export type AuthDraft = ReturnType<typeof useAuthDraft>;

export function useAuthDraft(endpoint: Endpoint | undefined, url: string) {
  const saved = endpoint?.auth?.type;
  const draft = useWriteOnly(endpoint, url, saved !== undefined, {
    ...BLANK,
    type: (saved ?? "") as AuthType,
  });
  return {
    ...draft,
    /** Undefined leaves it as it is. */
    toSave(): Auth {
      if (draft.isKept) return undefined;
      const { type, username, password, ...client } = draft.value;
      if (type === "basic") return { type, username, password };
      if (type === "oauth2") return { type, ...client };
      return draft.isSaved ? null : undefined;
    },
  };
}
