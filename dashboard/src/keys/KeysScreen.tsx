import type { ApiKey } from "../../../src/client/index.ts";
import { useFilters, useSearchText } from "../data/filters.ts";
import { CALM_MS, usePages } from "../data/queries.ts";
import { useSession } from "../session/session.ts";
import { Tags } from "../ui/Badge.tsx";
import { DialogButton } from "../ui/DialogHost.tsx";
import { TextFilter } from "../ui/FilterControls.tsx";
import { Icon } from "../ui/Icon.tsx";
import { Page } from "../ui/Page.tsx";
import { Empty } from "../ui/States.tsx";
import { ACCOUNT_COLUMN, Owner, PagedTable } from "../ui/Table.tsx";
import { Time } from "../ui/Time.tsx";
import { CreateKeyDialog } from "./CreateKeyDialog.tsx";
import { RevokeKeyDialog, RotateKeyDialog } from "./KeyDialogs.tsx";

export function KeysScreen() {
  const { relay, account, canWrite } = useSession();
  const [{ q }] = useFilters();
  // The list shows a secret as rly_…abcd, and someone may paste a whole one. Only its end is stored, or sent.
  const search = useSearchText(q)?.replace(/^rly_.*(\w{4})$/, "$1");
  const pages = usePages(["keys", search], (cursor) => relay.apiKeys.list({ search, cursor }), CALM_MS);
  const create = canWrite && account && (
    <DialogButton
      className="button primary"
      label={
        <>
          <Icon name="plus" />
          Create key
        </>
      }
    >
      <CreateKeyDialog account={account} />
    </DialogButton>
  );

  return (
    <Page title="API keys" lead="Keys let your own code manage endpoints and read events." actions={create}>
      <div className="filters">
        <TextFilter label="Filter keys" />
      </div>
      <div className="card">
        <PagedTable
          label="API keys"
          pages={pages}
          columns={[
            {
              name: "Name",
              kind: "main",
              cell: (key) => (
                <>
                  <strong className="clip">{key.name ?? "Unnamed key"}</strong>
                  <code className="hint clip">{key.id}</code>
                </>
              ),
            },
            { name: "Secret", cell: (key) => <code>rly_…{key.hint}</code> },
            !account && ACCOUNT_COLUMN,
            { name: "Member", cell: (key) => <Owner id={key.member} /> },
            { name: "Scopes", cell: (key) => <Tags items={key.scopes} /> },
            account !== undefined && {
              name: "Created",
              kind: "extra",
              cell: (key) => <Time at={key.created_at} />,
            },
            canWrite && { name: "Actions", kind: "action", cell: (key) => <KeyActions apiKey={key} /> },
          ]}
          empty={
            search ? (
              <Empty icon="search" title="No keys match" />
            ) : (
              <Empty icon="key" title="No API keys">
                Webhooks are delivered without one. A key is only for calling the API.
              </Empty>
            )
          }
        />
      </div>
    </Page>
  );
}

function KeyActions({ apiKey }: { apiKey: ApiKey }) {
  return (
    <div className="actions">
      <DialogButton className="button small" label="Rotate">
        <RotateKeyDialog apiKey={apiKey} />
      </DialogButton>
      <DialogButton className="button small" label="Revoke">
        <RevokeKeyDialog apiKey={apiKey} />
      </DialogButton>
    </div>
  );
}
