import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Endpoint, Relay } from "../../../src/client/index.ts";
import { useAction } from "../data/action.ts";
import { dateTime } from "../data/format.ts";
import { useSession } from "../session/session.ts";
import { Id, Secret } from "../ui/Copy.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { closeDialog, DialogButton } from "../ui/DialogHost.tsx";
import { Field, Options } from "../ui/Field.tsx";
import { Notice } from "../ui/Notice.tsx";
import { Card } from "../ui/Page.tsx";
import { Loaded, Refused } from "../ui/States.tsx";
import { toast } from "../ui/Toast.tsx";
import { lacksAccess } from "./health.tsx";

const OVERLAPS = { "0s": "No longer: stop it now", "1h": "1 hour", "24h": "24 hours", "7d": "7 days" };

const SECRET_WORDS = {
  push: { title: "Signing secret", use: "Your server uses it to check that each request is genuine." },
  poll: {
    title: "Secret for polling",
    use: "Your program sends it as the bearer token of each poll. Whoever has it can collect this endpoint's events, and do nothing else.",
  },
};

interface Shown {
  secret?: string;
  /** Only if the secret does not sign yet. */
  signs_from?: string;
  /** What `lastRotation` gave when the secret was fetched. */
  rotation: string;
}

/** The id of the audit log's entry, or "" if there is none. Fetching the secret to compare it would count as revealing it. */
async function lastRotation(relay: Relay, id: string): Promise<string> {
  const { data } = await relay.auditLog.list({ target_id: id, action: "endpoint.secret_rotated", limit: 1 });
  return data[0]?.id ?? "";
}

export function EndpointSecret({ endpoint }: { endpoint: Endpoint }) {
  const { id, updated_at } = endpoint;
  const { relay } = useSession();
  const [state, setState] = useState<Shown | Error | "hidden" | "outdated">("hidden");
  const shown = typeof state === "string" || state instanceof Error ? undefined : state;
  const reveal = useAction(
    async () => ({ rotation: await lastRotation(relay, id), ...(await relay.endpoints.secret(id)) }),
    {
      onSuccess: setState,
      // A rotation answers the refusal to show a poll endpoint's secret, and so takes its place.
      onError: setState,
      isRepeatable: true,
    },
  );

  // Any change to the endpoint may have been a rotation, in another tab or by someone else.
  const { data: isOutdated } = useQuery({
    queryKey: ["secret-outdated", id, updated_at, shown?.rotation],
    // Ids sort by creation.
    queryFn: async () => (await lastRotation(relay, id)) > (shown?.rotation ?? ""),
    enabled: shown !== undefined,
    gcTime: 0,
  });
  useEffect(() => {
    if (isOutdated) setState("outdated");
  }, [isOutdated]);

  const words = SECRET_WORDS[endpoint.kind];
  const actions = (
    <div className="actions">
      <button type="button" className="button small" onClick={shown ? () => setState("hidden") : reveal.run}>
        {shown ? "Hide secret" : "Reveal secret"}
      </button>
      <DialogButton className="button small" label="Rotate secret">
        <RotateDialog endpoint={endpoint} what="secret" onRotated={setState} />
      </DialogButton>
    </div>
  );
  return (
    <Card title={words.title} aside={actions}>
      {shown?.secret ? <Secret secret={shown.secret} /> : <p className="muted">{words.use}</p>}
      {state === "outdated" && (
        <Notice tone="warn" isAlert>
          The secret that was shown here has been rotated since. Reveal the new one.
        </Notice>
      )}
      {shown?.signs_from && (
        <Notice tone="warn">
          Requests carry one signature, and the old secret makes it until {dateTime(shown.signs_from)}. Have
          your server accept both secrets before then.
        </Notice>
      )}
      {state instanceof Error && <Refused error={state} />}
    </Card>
  );
}

/** For an endpoint that signs with Ed25519. The key is no secret, so it is always on show. */
export function PublicKey({ endpoint }: { endpoint: Endpoint }) {
  const { relay } = useSession();
  const query = useQuery({
    queryKey: ["public-key", endpoint.id, endpoint.updated_at],
    queryFn: () => relay.endpoints.secret(endpoint.id),
  });
  const rotate = (
    <DialogButton className="button small" label="Rotate key">
      <RotateDialog endpoint={endpoint} what="key" />
    </DialogButton>
  );
  return (
    <Card title="Public key" aside={rotate}>
      <Loaded query={query}>
        {({ public_key = "" }) => (
          <div className="secret">
            <Id id={public_key} what="public key" />
          </div>
        )}
      </Loaded>
      <p className="muted">Your server uses it to check each request's Ed25519 signature.</p>
    </Card>
  );
}

interface RotateProps {
  endpoint: Endpoint;
  what: "secret" | "key";
  onRotated?: (shown: Shown) => void;
}

function RotateDialog({ endpoint, what, onRotated }: RotateProps) {
  const { relay, me } = useSession();
  const isPolled = endpoint.kind === "poll";
  // Whoever lost access may still have the secret, so the server allows it no overlap.
  const mustStop = isPolled && lacksAccess(endpoint);
  const [overlap, setOverlap] = useState(mustStop ? "0s" : "24h");
  const rotate = useAction(
    async (options) => ({
      ...(await relay.endpoints.rotateSecret(endpoint.id, { overlap }, options)),
      // The new secret must be shown even if this fails. A tilde sorts after every id, so it then stays on show.
      rotation: await lastRotation(relay, endpoint.id).catch(() => "~"),
    }),
    {
      onSuccess({ secret, signs_from, overlap_ends_at, rotation }) {
        const isWaiting = overlap !== "0s" && signs_from === overlap_ends_at;
        onRotated?.({ secret, signs_from: isWaiting ? signs_from : undefined, rotation });
        closeDialog();
        toast(isPolled ? "Secret rotated." : `Signing ${what} rotated.`);
      },
    },
  );
  return (
    <Dialog
      title={isPolled ? "Rotate the secret" : `Rotate the signing ${what}`}
      confirm={`Rotate ${what}`}
      action={rotate}
    >
      <Field
        label={`Keep ${isPolled ? "accepting" : "signing with"} the old ${what} for`}
        hint={consequence(what, endpoint, overlap !== "0s")}
      >
        <select disabled={mustStop} value={overlap} onChange={(event) => setOverlap(event.target.value)}>
          <Options labels={OVERLAPS} />
        </select>
      </Field>
      {isPolled && me.member && (
        <p className="muted">
          You become its subscriber, and it gets events for as long as you can read them.
        </p>
      )}
    </Dialog>
  );
}

function consequence(what: string, { kind, signatures }: Endpoint, hasOverlap: boolean): string {
  if (kind === "poll") {
    return hasOverlap
      ? "Until then a poll may bear either secret, so your program can switch at any time."
      : "Polls with the old secret are refused from now on. Events wait until your program has the new one.";
  }
  return {
    none: `Requests are signed only with the new ${what} from now on, so your server refuses them until it has it.`,
    several: `Until then each request is signed with both the old ${what} and the new, so your server can switch at any time.`,
    one: `Requests carry one signature: the old ${what} makes it until then, and only afterwards the new one. Have your server accept both before that.`,
  }[hasOverlap ? signatures : "none"];
}
