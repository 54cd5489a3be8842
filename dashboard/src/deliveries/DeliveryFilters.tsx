import { useState } from "react";
import { type Filters, STATUSES, useFilters, useSearchText } from "../data/filters.ts";
import { endpointName } from "../data/format.ts";
import { CALM_MS, useAccountEndpoints, usePages } from "../data/queries.ts";
import { useSession } from "../session/session.ts";
import { Choice, Chooser } from "../ui/Chooser.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { closeDialog, DialogButton } from "../ui/DialogHost.tsx";
import { Options } from "../ui/Field.tsx";
import { ClearFilters, TimeFilter, TypeFilter, WholeFilter } from "../ui/FilterControls.tsx";
import { Icon } from "../ui/Icon.tsx";
import { EndpointName } from "./DeliveryTable.tsx";

export function DeliveryFilters({ without }: { without?: "status" | "endpoint" }) {
  const { account } = useSession();
  const [{ status = "" }, change] = useFilters();
  return (
    <div className="filters">
      {without !== "status" && (
        <select
          aria-label="Status"
          value={status}
          onChange={(event) => change({ status: (event.target.value || undefined) as Filters["status"] })}
        >
          <Options labels={{ "": "Any status", ...STATUSES }} />
        </select>
      )}
      <TypeFilter />
      {without !== "status" && <WholeFilter name="tag" label="Tag" />}
      {without !== "endpoint" && (account ? <EndpointSelect /> : <EndpointSearchButton />)}
      <TimeFilter />
      <ClearFilters />
    </div>
  );
}

function EndpointSelect() {
  const [{ endpoint = "" }, change] = useFilters();
  const names = Object.fromEntries(
    useAccountEndpoints().data?.map(({ id, url }) => [id, endpointName({ id, url })]) ?? [],
  );
  return (
    <select
      aria-label="Endpoint"
      value={endpoint}
      onChange={(event) => change({ endpoint: event.target.value || undefined })}
    >
      <Options labels={{ "": "Any endpoint", ...(endpoint && { [endpoint]: endpoint }), ...names }} />
    </select>
  );
}

/** Across accounts there are too many endpoints for a select. */
function EndpointSearchButton() {
  const [{ endpoint }] = useFilters();
  return (
    <DialogButton
      className="button chooses"
      label={
        <>
          <span className="visually-hidden">Endpoint: </span>
          <span className="clip">{endpoint ? <EndpointName id={endpoint} /> : "Any endpoint"}</span>
          <Icon name="search" />
        </>
      }
    >
      <EndpointSearch />
    </DialogButton>
  );
}

function EndpointSearch() {
  const { relay } = useSession();
  const [, change] = useFilters();
  const [typed, setTyped] = useState("");
  const search = useSearchText(typed);
  const pages = usePages(
    ["endpoint-search", search],
    (cursor) => relay.endpoints.list({ search, cursor }),
    CALM_MS,
  );
  const choose = (endpoint: string | undefined) => () => {
    closeDialog();
    change({ endpoint });
  };
  return (
    <Dialog title="Filter by endpoint">
      <Chooser label="URL, description, account or id" typed={typed} onType={setTyped} pages={pages}>
        {(endpoints) => (
          <>
            {!search && <Choice name="Any endpoint" onChoose={choose(undefined)} />}
            {endpoints.map(({ id, url, account }) => (
              <Choice key={id} name={endpointName({ id, url })} note={account} onChoose={choose(id)} />
            ))}
          </>
        )}
      </Chooser>
    </Dialog>
  );
}
