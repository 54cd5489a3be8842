// What it costs to reach a receiver that a plain signed POST does not.
import { type MutableResponse, OAuth2Server } from "oauth2-mock-server";
import { waitFor } from "../../test/support/wait.ts";
import { DATABASES } from "../databases.ts";
import { Load } from "../load.ts";
import { type Run, scenario } from "../scenario.ts";
import { startTinyproxy } from "../tinyproxy.ts";
import { ratesInTurns } from "../turns.ts";

const markdown = (text: string) => ({ type: "mrkdwn", text });

/** Its output is about as large as the usual body, so that it saves no work. */
const SLACK_MESSAGE = {
  text: "{{type}}: {{data.id}} for {{data.customer.email}}",
  blocks: [
    { type: "section", text: markdown("*{{data.customer.email}}* paid {{data.total}} {{data.currency}}") },
    {
      type: "section",
      fields: [
        markdown("*Status*\n{{data.status}}"),
        markdown("*City*\n{{data.customer.address.city}}"),
        markdown("*First line*\n{{data.lines.0.description}}"),
      ],
    },
    { type: "context", elements: [markdown("{{id}} at {{timestamp}}. {{data.memo}}")] },
  ],
  metadata: {
    event_type: "{{type}}",
    event_payload: { sequence: "{{data.sequence}}", customer: "{{data.customer}}", line: "{{data.lines.3}}" },
  },
};

export const reach = scenario({
  title: "Single publishes through a proxy, with OAuth and with a template",
  columns: {
    none: "With none, deliveries/s",
    proxy: "Through a proxy",
    oauth: "With OAuth",
    template: "With a template",
  },
  contenders: DATABASES,
  async measure(run) {
    const proxy = await startTinyproxy(run.defer);
    const loads = {
      none: await Load.fresh(run, { secure: true }),
      proxy: await Load.fresh(run, { secure: true, env: { RELAY_PROXY_URL: proxy.url } }),
      oauth: await withOAuth(run),
      template: await withTemplate(run),
    };
    const rates = await ratesInTurns(run.bench, loads);
    await waitFor(
      "the proxy to log a tunnel for each of the receiver's connections",
      () => proxy.tunnels >= loads.proxy.receiver.connections.opened,
    );
    return rates;
  },
});

async function withOAuth(run: Run): Promise<Load> {
  const server = new OAuth2Server();
  await server.issuer.keys.generate("RS256");
  await server.start(0, "127.0.0.1");
  run.defer(() => server.stop());
  const issued = new Set<unknown>();
  server.service.on("beforeResponse", ({ body }: MutableResponse) => body && issued.add(body.access_token));

  const token_url = `http://127.0.0.1:${server.address().port}/token`;
  return Load.fresh(run, {
    secure: true,
    fields: { auth: { type: "oauth2", token_url, client_id: "relay", client_secret: "bench" } },
    inspect(head) {
      if (!issued.has(/\r\nauthorization: Bearer (\S+)/i.exec(head)?.[1]))
        throw new Error("A delivery came without a token from the OAuth server");
    },
  });
}

function withTemplate(run: Run): Promise<Load> {
  return Load.fresh(run, {
    secure: true,
    fields: { template: SLACK_MESSAGE },
    inspect(_, body) {
      if (!body.startsWith('{"text":"invoice.paid: in_'))
        throw new Error(`A delivery did not have the template's shape: ${body}`);
    },
  });
}
