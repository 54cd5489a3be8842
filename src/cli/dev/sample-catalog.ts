interface SampleType {
  type: string;
  description: string;
  /** The same number gives the same data. */
  data(n: number): object;
}

const amount = (n: number) => 1900 + ((n * 37) % 48) * 500;
const customerId = (n: number) => `cus_${2001 + (n % 17)}`;

const invoice = (n: number, status: string) => ({
  id: `in_${1001 + n}`,
  customer: customerId(n),
  status,
  currency: "usd",
  total: amount(n),
  lines: [{ description: "Team plan, monthly", quantity: 1, amount: amount(n) }],
  url: `https://billing.example.com/invoices/in_${1001 + n}`,
});
const customer = (n: number) => ({ id: customerId(n), email: `${customerId(n)}@example.com`, locale: "en" });
const subscription = (n: number, status: string) => ({
  id: `sub_${3001 + n}`,
  customer: customerId(n),
  status,
  plan: "team",
  seats: 2 + (n % 9),
});
const order = (n: number) => ({
  id: `ord_${4001 + n}`,
  customer: customerId(n),
  currency: "usd",
  total: amount(n),
  items: [{ sku: "reader-2", quantity: 1 + (n % 3) }],
});

/** What a billing product might send. */
export const CATALOG: SampleType[] = [
  { type: "customer.created", description: "A customer signed up.", data: customer },
  {
    type: "customer.updated",
    description: "A customer's details changed.",
    data: (n) => ({ ...customer(n), previous: { locale: "de" } }),
  },
  {
    type: "customer.subscription.started",
    description: "A customer began paying for a plan.",
    data: (n) => subscription(n, "active"),
  },
  {
    type: "customer.subscription.cancelled",
    description: "A subscription will end with its current period.",
    data: (n) => subscription(n, "cancelled"),
  },
  { type: "invoice.created", description: "An invoice was issued.", data: (n) => invoice(n, "open") },
  { type: "invoice.paid", description: "An invoice was paid in full.", data: (n) => invoice(n, "paid") },
  {
    type: "invoice.payment_failed",
    description: "A charge for an invoice was declined.",
    data: (n) => ({ ...invoice(n, "open"), decline_code: "insufficient_funds" }),
  },
  { type: "order.placed", description: "An order was placed and paid for.", data: order },
  {
    type: "order.shipped",
    description: "An order left the warehouse.",
    data: (n) => ({ ...order(n), tracking_url: `https://shipping.example.com/track/${4001 + n}` }),
  },
  {
    type: "order.refunded",
    description: "An order was refunded.",
    data: (n) => ({ ...order(n), reason: "damaged" }),
  },
];
