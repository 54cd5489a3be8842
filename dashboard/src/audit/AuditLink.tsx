import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";

/** To the audit log's entries about one thing. */
export function AuditLink({ targetId, children }: { targetId: string; children: ReactNode }) {
  return (
    <Link to="/audit" search={{ target: targetId }}>
      {children}
    </Link>
  );
}
