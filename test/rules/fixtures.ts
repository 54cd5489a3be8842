import { internalError, type Outcome } from "../../src/rules/outcome.ts";
import { BUILT_IN_PROFILES, type Profile } from "../../src/rules/profiles.ts";

export const SEEDED = { seed: 8420 };
export const NOW = Date.UTC(2026, 10, 6);

export const standard = BUILT_IN_PROFILES.get("standard") as Profile;
export const relay = BUILT_IN_PROFILES.get("relay") as Profile;

export function answered(status: number, retry_after: string | null = null): Outcome {
  return { ...internalError(""), error: null, error_detail: null, response_status_code: status, retry_after };
}
