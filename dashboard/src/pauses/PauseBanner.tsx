import { useSession } from "../session/session.ts";
import { Icon } from "../ui/Icon.tsx";
import { Time } from "../ui/Time.tsx";
import { ResumeButton } from "./PauseButtons.tsx";
import { PAUSE_TITLES, useWidePauses } from "./pauses.ts";

/** On every screen, while the service or the account in view is paused. */
export function PauseBanner() {
  const { account, isOperator, canWrite } = useSession();
  const pauses = useWidePauses();
  if (pauses.length === 0) return null;
  return (
    <div className="pause-banners" role="alert" aria-label="Pauses">
      {pauses.map(({ scope, paused_at }) => (
        <div key={scope} className="pause-banner">
          <Icon name="pause" />
          <p>
            <strong>{PAUSE_TITLES[scope]}.</strong> The operator paused it{" "}
            {/* It changes every second, and each change would be read out. */}
            <span aria-live="off">
              <Time at={paused_at} />
            </span>
            . Deliveries wait until {isOperator && canWrite ? "it is resumed" : "they resume it"}.
          </p>
          {isOperator && canWrite && (
            <ResumeButton
              subject={scope === "account" && account ? { scope, id: account } : { scope: "service" }}
            />
          )}
        </div>
      ))}
    </div>
  );
}
