import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import type { Endpoint } from "../../../src/client/index.ts";
import { dateTime } from "../data/format.ts";
import { RunningDialog } from "../replays/ReplayDialog.tsx";
import { useSession } from "../session/session.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { Checkbox, Field, Options } from "../ui/Field.tsx";
import { Notice } from "../ui/Notice.tsx";
import { DISABLED_BECAUSE } from "./health.tsx";

const TITLE = "Re-enable and recover";

export function RecoverDialog({ endpoint, onClose }: { endpoint: Endpoint; onClose: () => void }) {
  const { relay } = useSession();
  // Re-enabling clears these times, and a second try still needs them.
  const [outageStart] = useState(endpoint.failing_since ?? endpoint.disabled_at ?? endpoint.created_at);
  const [reach, setReach] = useState("outage");
  const [withMissed, setWithMissed] = useState(false);
  const since = reach === "outage" ? outageStart : endpoint.created_at;
  const recover = useMutation({
    mutationFn: async () => {
      await relay.endpoints.update(endpoint.id, { status: "enabled" });
      return relay.replays.create({
        endpoint_id: endpoint.id,
        status: withMissed ? ["failed", "missed"] : "failed",
        since,
      });
    },
  });
  if (recover.data) return <RunningDialog title={TITLE} id={recover.data.id} onClose={onClose} />;

  return (
    <Dialog
      title={TITLE}
      confirm={TITLE}
      action={recover}
      onSubmit={() => recover.mutate()}
      onClose={onClose}
    >
      <p>The endpoint receives new events again, and its failed deliveries are replayed.</p>
      {endpoint.disabled_reason === "emergency_key_rotation" && (
        <Notice tone="warn">{DISABLED_BECAUSE.emergency_key_rotation.fix}</Notice>
      )}
      <Field label="Deliveries to replay">
        <select value={reach} onChange={(event) => setReach(event.target.value)}>
          <Options
            labels={{
              outage: "Those that failed in this outage",
              all: "All that failed and were not replayed",
            }}
          />
        </select>
      </Field>
      <Checkbox
        label="Also send the events it missed"
        hint={`Those published since ${dateTime(since)} that have no delivery to it. Otherwise, events from while it was disabled are not sent.`}
        isChecked={withMissed}
        onChange={setWithMissed}
      />
    </Dialog>
  );
}
