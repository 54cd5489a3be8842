import { useParams } from "@tanstack/react-router";
import { dateTime } from "../data/format.ts";
import { useSession } from "../session/session.ts";
import { Facts, Page } from "../ui/Page.tsx";
import { ReplayProgress, useReplay } from "./ReplayProgress.tsx";
import { scopeFacts } from "./scope.tsx";

export function ReplayScreen() {
  const { id } = useParams({ from: "/replays/$id" });
  const { isOperator } = useSession();
  const replay = useReplay(id).data;
  return (
    <Page title="Replay" lead={<code>{id}</code>} parent={{ to: "/replays", name: "Replays" }}>
      <div className="card card-body stack">
        <ReplayProgress id={id} />
        {replay && (
          <Facts
            facts={{
              Account: isOperator && replay.account,
              ...scopeFacts(replay),
              Started: dateTime(replay.created_at),
            }}
          />
        )}
      </div>
    </Page>
  );
}
