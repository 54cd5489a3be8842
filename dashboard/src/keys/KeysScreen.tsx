import type { ApiKey } from "../../../src/client/index.ts";
import { useFilters } from "../data/filters.ts";
import { CALM_MS, FULL_PAGE, usePages } from "../data/queries.ts";
import { useSession } from "../session/session.ts";
import { Tags } from "../ui/Badge.tsx";
import { DialogButton } from "../ui/Dialog.tsx";
import { mentions, TextFilter } from "../ui/FilterControls.tsx";
import { Icon } from "../ui/Icon.tsx";
import { Page } from "../ui/Page.tsx";
import { Empty } from "../ui/States.tsx";
import { PagedTable } from "../ui/Table.tsx";
import { Time } from "../ui/Time.tsx";
import { CreateKeyDialog } from "./CreateKeyDialog.tsx";
import { RevokeKeyDialog, RotateKeyDialog } from "./KeyDialogs.tsx";

export function KeysScreen() {
  const { relay, account, canWrite } = useSession();
  const [{ q }] = useFilters();
  const pages = usePages(["keys"], (cursor) => relay.apiKeys.list({ ...FULL_PAGE, cursor }), CALM_MS);
  const data = pages.data?.filter((key) => mentions(q, key.id, key.name, key.member, key.hint));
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
      {(close) => <CreateKeyDialog account={account} onClose={close} />}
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
          pages={{ ...pages, data }}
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
            !account && { name: "Account", cell: (key) => key.account },
            { name: "Member", cell: (key) => key.member },
            { name: "Scopes", cell: (key) => <Tags items={key.scopes} /> },
            { name: "Created", kind: "extra", cell: (key) => <Time at={key.created_at} /> },
            canWrite && { name: "Actions", kind: "action", cell: (key) => <KeyActions apiKey={key} /> },
          ]}
          empty={
            q ? (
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
        {(close) => <RotateKeyDialog apiKey={apiKey} onClose={close} />}
      </DialogButton>
      <DialogButton className="button small" label="Revoke">
        {(close) => <RevokeKeyDialog apiKey={apiKey} onClose={close} />}
      </DialogButton>
    </div>
  );
}
