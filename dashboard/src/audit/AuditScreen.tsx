import { type Filters, useFilters } from "../data/filters.ts";
import { useSession } from "../session/session.ts";
import { Options } from "../ui/Field.tsx";
import { ClearFilters, WholeFilter } from "../ui/FilterControls.tsx";
import { Page } from "../ui/Page.tsx";
import { Empty } from "../ui/States.tsx";
import { AuditTable } from "./AuditTable.tsx";
import { ACTIONS, CUSTOMER_ACTIONS } from "./actions.ts";

export function AuditScreen() {
  const { isOperator } = useSession();
  const [{ target, actor, action }, change] = useFilters();
  return (
    <Page title="Audit log" lead="Who changed what, and when.">
      <div className="filters">
        <WholeFilter name="target" label="Target id" />
        <WholeFilter name="actor" label="Actor name or id" />
        <select
          aria-label="Action"
          value={action ?? ""}
          onChange={(event) => change({ action: (event.target.value || undefined) as Filters["action"] })}
        >
          <Options labels={{ "": "Any action", ...(isOperator ? ACTIONS : CUSTOMER_ACTIONS) }} />
        </select>
        <ClearFilters />
      </div>
      <div className="card">
        <AuditTable
          label="Audit log"
          query={{ target_id: target, actor, action }}
          empty={
            (target ?? actor ?? action) ? (
              <Empty icon="search" title="No entries match">
                An id or a name must be given whole.
              </Empty>
            ) : (
              <Empty icon="list" title="No entries yet" />
            )
          }
        />
      </div>
    </Page>
  );
}
