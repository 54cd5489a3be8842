import { Relay } from "../../client/relay.ts";
import { shellWord } from "../terminal.ts";

export interface Demo {
  relayUrl: string;
  receiverUrl: string;
  adminKey: string;
}

const ACCOUNT = "demo";
/** With it, pasting the commands again finds the endpoint instead of adding another. */
const EXTERNAL_ID = "relay-dev";
const ENDPOINTS = "/public/v1/webhook_endpoints";

/** The welcome text, with commands that deliver a first webhook. */
export function tour({ relayUrl, receiverUrl, adminKey }: Demo): string {
  const curl = (path: string, headers: string[], body?: object) => {
    const type = body ? ["Content-Type: application/json"] : [];
    const options = [`Authorization: Bearer ${adminKey}`, ...headers, ...type].map(
      (h) => `-H ${shellWord(h)}`,
    );
    if (body) options.push(`-d ${shellWord(JSON.stringify(body))}`);
    return `curl -sS -w '\\n\\n' ${shellWord(relayUrl + path)} ${options.join(" ")}`;
  };
  const forAccount = [`Relay-Account: ${ACCOUNT}`];
  const endpoint = { url: receiverUrl, event_types: ["*"], external_id: EXTERNAL_ID };
  const event = { account: ACCOUNT, type: "invoice.paid", data: { invoice: "in_1001", amount: 4200 } };

  return `
Relay is ready at ${relayUrl}, with a receiver at ${receiverUrl} that prints what it gets here.
Paste these into a second terminal to create an endpoint, publish an event and see its delivery in the log:

${curl(ENDPOINTS, forAccount, endpoint)}

${curl("/admin/v1/events", [], event)}

${curl("/public/v1/deliveries?limit=3", forAccount)}
`;
}

/** The receiver has a new port on every start, so the endpoint of an earlier one must follow it. */
export async function repointEndpoint(demo: Demo): Promise<void> {
  const { endpoints } = adminOf(demo).forAccount(ACCOUNT);
  for await (const { id, external_id } of endpoints.list()) {
    if (external_id === EXTERNAL_ID) await endpoints.update(id, { url: demo.receiverUrl, status: "enabled" });
  }
}

/** A way into the dashboard as one account, and one as the operator. */
export async function dashboardLinks(demo: Demo, account = ACCOUNT): Promise<string> {
  const { dashboard } = adminOf(demo);
  const customer = await dashboard.createLink({ account });
  const operator = await dashboard.createLink({ operator: true });
  return `Open the dashboard. Each link works once, within 10 minutes; \`relay dashboard\` makes another.

  As the account ${account}: ${customer.url}
  As the operator: ${operator.url}
`;
}

export function adminOf({ relayUrl, adminKey }: Demo): Relay {
  return new Relay({ url: relayUrl, apiKey: adminKey });
}
