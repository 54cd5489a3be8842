import type { ReactNode } from "react";
import type { Tone } from "../ui/Badge.tsx";
import { Notice } from "../ui/Notice.tsx";
import { diagnose, type Result } from "./advice.ts";

export function Diagnosis({
  result,
  tone = "bad",
  actions,
}: {
  result: Result;
  tone?: Tone;
  actions?: ReactNode;
}) {
  const found = diagnose(result);
  if (!found) return null;
  return (
    <Notice tone={tone} title={found.cause} actions={actions}>
      {result.error_detail && <p>{result.error_detail}</p>}
      {found.fix && <p>{found.fix}</p>}
    </Notice>
  );
}
