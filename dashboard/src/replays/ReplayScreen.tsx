import { useParams } from "@tanstack/react-router";
import { Page } from "../ui/Page.tsx";
import { ReplayProgress } from "./ReplayProgress.tsx";

export function ReplayScreen() {
  const { id } = useParams({ from: "/replays/$id" });
  return (
    <Page title="Replay" lead={<code>{id}</code>} parent={{ to: "/failed", name: "Failed" }}>
      <div className="card card-body stack">
        <ReplayProgress id={id} />
      </div>
    </Page>
  );
}
