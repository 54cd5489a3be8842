import { type Filters, STATUSES, useFilters } from "../data/filters.ts";
import { shortUrl } from "../data/format.ts";
import { useEndpoints } from "../data/queries.ts";
import { Options } from "../ui/Field.tsx";
import { ClearFilters, TimeFilter, TypeFilter } from "../ui/FilterControls.tsx";

export function DeliveryFilters({ without }: { without?: "status" | "endpoint" }) {
  const [{ status = "", endpoint = "" }, change] = useFilters();
  const urls = Object.fromEntries(useEndpoints().data?.map(({ id, url }) => [id, shortUrl(url)]) ?? []);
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
      {without !== "endpoint" && (
        <select
          aria-label="Endpoint"
          value={endpoint}
          onChange={(event) => change({ endpoint: event.target.value || undefined })}
        >
          <Options labels={{ "": "Any endpoint", ...(endpoint && { [endpoint]: endpoint }), ...urls }} />
        </select>
      )}
      <TimeFilter />
      <ClearFilters />
    </div>
  );
}
