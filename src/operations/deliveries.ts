import type { DELIVERY_ROUTES } from "../contract/deliveries.ts";
import { CLOSURES } from "../rules/closures.ts";
import { notFound } from "../rules/refusal.ts";
import type { DeliveryFilter, StoredDelivery } from "../store/log/deliveries.ts";
import { sightOf } from "./gate.ts";
import type { Context, Handlers } from "./handler.ts";
import { once } from "./once.ts";

export const deliveryHandlers: Handlers<typeof DELIVERY_ROUTES> = {
  "GET /public/v1/deliveries": (context, { query }) => listDeliveries(context, query),

  "GET /public/v1/deliveries/{id}": (context, { params }) => visibleDelivery(context, params.id),

  async "GET /public/v1/deliveries/{id}/attempts"(context, { params, query }) {
    const page = await context.store.listAttempts(context.view, params.id, query);
    if (!page) throw notFound("delivery");
    const { endpoint_id: id, data } = page;
    const sight = await sightOf(context, [id]);
    return { ...page, data: data.map((each) => ({ ...each, url: sight.url(id, each.url), timings: each })) };
  },

  "GET /public/v1/webhook_endpoints/{id}/deliveries": (context, { endpoint, query }) =>
    listDeliveries(context, { ...query, endpoint_id: endpoint.id }),

  async "POST /public/v1/webhook_endpoints/{id}/deliveries/{delivery_id}/retry"(context, input) {
    const { view, now } = context;
    const { endpoint, params } = input;
    const earlier = await visibleDelivery(context, params.delivery_id);
    if (earlier.endpoint_id !== endpoint.id) throw notFound("delivery");

    const { event_id: eventId, module } = earlier;
    const { result: row } = await once(context, input, "resend", async () => ({
      account: endpoint.account,
      args: [{ endpointId: endpoint.id, eventId, module, now, keptSince: view.keptSince }],
      kept: null,
    }));
    return { ...row, ...NO_OUTCOME, status: "pending", next_attempt_at: row.due_at };
  },
};

const NO_OUTCOME = {
  response_status_code: null,
  duration_ms: null,
  response_body: null,
  error: null,
  error_detail: null,
};

async function listDeliveries({ store, view }: Context, filter: DeliveryFilter) {
  const page = await store.listDeliveries(view, filter);
  return { ...page, data: page.data.map(showDelivery) };
}

async function visibleDelivery({ store, view }: Context, id: string) {
  const delivery = await store.findDelivery(view, id);
  if (!delivery) throw notFound("delivery");
  return showDelivery(delivery);
}

function showDelivery(delivery: StoredDelivery) {
  const { closure } = delivery;
  return closure ? { ...delivery, error: closure, error_detail: CLOSURES[closure] } : delivery;
}
