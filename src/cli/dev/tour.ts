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
export async function repointEndpoint({ relayUrl, receiverUrl, adminKey }: Demo): Promise<void> {
  const call = async (method: string, path: string, body?: object) => {
    const headers = {
      authorization: `Bearer ${adminKey}`,
      "relay-account": ACCOUNT,
      ...(body && { "content-type": "application/json" }),
    };
    const response = await fetch(relayUrl + path, { method, headers, body: JSON.stringify(body) });
    if (!response.ok)
      throw new Error(`${method} ${path} answered ${response.status}: ${await response.text()}`);
    return response.json();
  };

  type Page = { data: { id: string; external_id: string | null }[]; next_cursor: string | null };
  for (let query: string | null = ""; query !== null; ) {
    const page = (await call("GET", ENDPOINTS + query)) as Page;
    const endpoint = page.data.find(({ external_id }) => external_id === EXTERNAL_ID);
    if (endpoint) {
      await call("PATCH", `${ENDPOINTS}/${endpoint.id}`, { url: receiverUrl, status: "enabled" });
      return;
    }
    query = page.next_cursor && `?cursor=${encodeURIComponent(page.next_cursor)}`;
  }
}
