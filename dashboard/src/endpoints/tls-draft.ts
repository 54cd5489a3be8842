import type { Endpoint } from "../../../src/client/index.ts";
import { useWriteOnly } from "./write-only.ts";

/** A part that is undefined is not in use. One that is empty has yet to be entered. */
export type Pems = Partial<Record<"ca" | "cert" | "key", string>>;

export type TlsDraft = ReturnType<typeof useTlsDraft>;

const blankOf = (tls: Endpoint["tls"]): Pems => ({
  ...(tls?.ca[0] && { ca: "" }),
  ...(tls?.cert && { cert: "", key: "" }),
});

export function useTlsDraft(endpoint: Endpoint | undefined, url: string) {
  const saved = endpoint?.tls ?? null;
  const draft = useWriteOnly(endpoint, url, saved !== null, blankOf(saved));
  return {
    ...draft,
    saved,
    /** Undefined leaves them as they are. `current` is what the endpoint has by now. */
    toSave(current: Endpoint["tls"]): Pems | null | undefined {
      if (draft.isKept) return undefined;
      const [now, opened, pems] = [blankOf(current), blankOf(saved), draft.value];
      if ((["ca", "cert"] as const).some((part) => part in now && !(part in opened) && !pems[part]))
        throw new Error(
          "A certificate has been added since you opened this, and saving would remove it. Enter it here too, or cancel and edit again.",
        );
      return pems.ca || pems.cert ? pems : null;
    },
  };
}
