import type { ReactNode } from "react";
import { isMissing, messageOf } from "../data/errors.ts";
import { Icon, type IconName } from "./Icon.tsx";
import { Notice } from "./Notice.tsx";

export function Loading() {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

interface EmptyProps {
  icon: IconName;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon, title, action, children }: EmptyProps) {
  return (
    <div className="empty">
      <span className="empty-icon">
        <Icon name={icon} />
      </span>
      <strong>{title}</strong>
      {children && <p>{children}</p>}
      {action}
    </div>
  );
}

export function Failure({ error, onRetry }: { error: Error; onRetry: () => void }) {
  if (isMissing(error))
    return (
      <Empty icon="search" title="Not found">
        {messageOf(error)}
      </Empty>
    );
  const retry = (
    <button type="button" className="button" onClick={() => onRetry()}>
      Try again
    </button>
  );
  return (
    <Notice tone="bad" title="Could not load this" actions={retry} isAlert>
      {messageOf(error)}
    </Notice>
  );
}

/** Why an action was refused, if it was. */
export function Refused({ error }: { error: Error | null }) {
  return (
    error && (
      <Notice tone="bad" isAlert>
        {messageOf(error)}
      </Notice>
    )
  );
}

export interface Query<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch: () => unknown;
}

/** A query's record, unless it has been deleted since it was loaded. */
export const existing = <Data,>({ data, error }: Query<Data>) => (isMissing(error) ? undefined : data);

/** What was loaded stays on show when a refresh fails, under a note that says so. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: Query<Data>;
  children: (data: Data) => ReactNode;
}) {
  const { data, error, refetch } = query;
  if (data === undefined || isMissing(error))
    return error ? <Failure error={error} onRetry={refetch} /> : <Loading />;
  return (
    <>
      {error && (
        <Notice tone="warn" title="This may be out of date">
          {messageOf(error)}
        </Notice>
      )}
      {children(data)}
    </>
  );
}
