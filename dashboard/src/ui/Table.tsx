import type { ReactNode } from "react";
import { Empty, Loaded, type Query } from "./States.tsx";

export interface Column<Row> {
  name: string;
  cell: (row: Row) => ReactNode;
  /**
   * `main` takes the spare width, and a `name` that someone chose wraps if it is long. Where there is little width,
   * `extra` text and `minor` numbers are dropped.
   */
  kind?: "main" | "name" | "number" | "minor" | "extra" | "action";
}

/** The id of an account or member, which can be too long for its column. */
export function Owner({ id }: { id: string }) {
  return (
    <span className="clip owner" title={id}>
      {id}
    </span>
  );
}

/** For the operator's lists across accounts. */
export const ACCOUNT_COLUMN: Column<{ account: string }> = {
  name: "Account",
  cell: ({ account }) => <Owner id={account} />,
};

interface Props<Row> {
  label: string;
  /** `false` leaves a column out. */
  columns: (Column<Row> | false)[];
  empty: ReactNode;
}

export function Table<Row extends { id: string }>({
  label,
  columns,
  empty,
  rows,
}: Props<Row> & { rows: Row[] }) {
  if (rows.length === 0) return empty;
  const shown = columns.filter((column) => column !== false);
  return (
    <table aria-label={label}>
      <thead>
        <tr>
          {shown.map(({ name, kind }) => (
            <th key={name} scope="col" className={kind}>
              <span className={kind === "action" ? "visually-hidden" : undefined}>{name}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.id}>
            {shown.map(({ name, kind, cell }) => (
              <td key={name} className={kind} data-name={name}>
                {kind === "name" ? <div className="wraps">{cell(row)}</div> : cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export interface Pages<Row> extends Query<Row[]> {
  hasNextPage: boolean;
  isFetchingNextPage: boolean;
  fetchNextPage: () => unknown;
}

const NONE_YET = (
  <Empty icon="search" title="Nothing among the newest">
    Older ones have not been searched yet.
  </Empty>
);

export function PagedTable<Row extends { id: string }>({
  pages,
  ...table
}: Props<Row> & { pages: Pages<Row> }) {
  return (
    <>
      <Loaded query={pages}>
        {(rows) => <Table {...table} rows={rows} empty={pages.hasNextPage ? NONE_YET : table.empty} />}
      </Loaded>
      <LoadMore pages={pages} />
    </>
  );
}

export function LoadMore({ pages }: { pages: Pages<unknown> }) {
  if (!pages.hasNextPage) return null;
  return (
    <div className="card-foot">
      <button
        type="button"
        className="button"
        aria-disabled={pages.isFetchingNextPage}
        onClick={() => pages.fetchNextPage()}
      >
        Load more
      </button>
    </div>
  );
}
