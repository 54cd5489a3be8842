import { Link, type LinkProps } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { unresolved } from "../data/format.ts";
import { useStats } from "../data/queries.ts";
import { Icon, type IconName } from "../ui/Icon.tsx";

export function Navigation() {
  const failed = useStats().data?.unresolved ?? 0;
  return (
    <nav aria-label="Main">
      <ul>
        <Item to="/" icon="chart">
          Overview
        </Item>
      </ul>
      <Group name="Webhooks">
        <Item to="/endpoints" icon="globe">
          Endpoints
        </Item>
        <Item to="/deliveries" icon="send">
          Deliveries
        </Item>
        <Item to="/failed" icon="warning">
          Failed {failed > 0 && <span className="nav-count">{unresolved(failed)}</span>}
        </Item>
        <Item to="/replays" icon="replay">
          Replays
        </Item>
      </Group>
      <Group name="Developers">
        <Item to="/events" icon="bolt">
          Events
        </Item>
        <Item to="/catalog" icon="book">
          Event catalog
        </Item>
        <Item to="/keys" icon="key">
          API keys
        </Item>
        <Item to="/audit" icon="list">
          Audit log
        </Item>
      </Group>
    </nav>
  );
}

function Group({ name, children }: { name: string; children: ReactNode }) {
  return (
    <>
      <p className="nav-group" aria-hidden>
        {name}
      </p>
      <ul aria-label={name}>{children}</ul>
    </>
  );
}

function Item({ to, icon, children }: { to: LinkProps["to"]; icon: IconName; children: ReactNode }) {
  return (
    <li>
      <Link to={to} activeOptions={{ exact: to === "/", includeSearch: false }}>
        <Icon name={icon} />
        {children}
      </Link>
    </li>
  );
}
