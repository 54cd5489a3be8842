import { appendFileSync } from "node:fs";
import { ADMIN_KEY, Api, ENCRYPTION_KEY } from "../test/support/api.ts";
import { PROFILES } from "./cast.ts";
import type { Moment, Role } from "./evidence.ts";
import { Node } from "./node.ts";
import type { Receivers } from "./receivers.ts";
import type { Storage } from "./storage.ts";

const ACCOUNTS = 20;

/** What a publish needs to reach this endpoint and no other. */
export const topicOf = (endpoint: number) => ({
  account: `account-${endpoint % ACCOUNTS}`,
  type: `topic.${endpoint}`,
});

/** The nodes around one storage, and what they were seen to do. */
export class Cluster {
  readonly storage: Storage;
  readonly nodes: Node[];
  /** By endpoint. */
  readonly endpointIds: string[] = [];
  readonly lapses: Moment[] = [];
  readonly stops: Moment[] = [];
  readonly incidents: string[] = [];

  /** There is a node for each of `settings`. Their output is appended to `logFile`. */
  constructor(storage: Storage, settings: NodeJS.ProcessEnv[], logFile: string) {
    this.storage = storage;
    this.nodes = settings.map((own, node) => {
      const env = {
        ...storage.envOf(node),
        RELAY_PORT: "0",
        RELAY_ADMIN_KEY: ADMIN_KEY,
        RELAY_ENCRYPTION_KEY: ENCRYPTION_KEY,
        ...own,
      };
      return new Node(env, {
        onLine: (line) => {
          appendFileSync(logFile, `node ${node}: ${line}\n`);
          if (line.includes("lease ran out")) this.lapses.push({ node, at: Date.now() });
        },
        onStop: () => this.stops.push({ node, at: Date.now() }),
        onIncident: (what) => this.incidents.push(`node ${node} ${what}`),
      });
    });
  }

  node(index: number): Node {
    const node = this.nodes[index];
    if (!node) throw new Error(`There is no node ${index}`);
    return node;
  }

  async start(): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.start()));
  }

  async stop(): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.stop()));
  }

  async createEndpoints(roles: Role[], receivers: Receivers): Promise<void> {
    const api = new Api(this.node(0).url);
    for (const [kind, profile] of Object.entries(PROFILES)) {
      await api.request("PUT", `/admin/v1/profiles/${kind}`, { body: { extends: "standard", ...profile } });
    }
    for (const [endpoint, { kind, ordered }] of roles.entries()) {
      const { account, type } = topicOf(endpoint);
      const { id } = await api.createEndpoint({
        account,
        url: receivers.urlOf(endpoint),
        event_types: [type],
        profile: kind,
        ordered,
      });
      this.endpointIds.push(id);
    }
  }
}
