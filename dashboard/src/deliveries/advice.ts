import type { Attempt, Delivery } from "../../../src/client/index.ts";

export type Result = Pick<Attempt, "response_status_code" | "error" | "error_detail">;

/** A few words for a list, then what went wrong and what to do about it. */
type Advice = [label: string, cause: string, fix: string];

const ERRORS: Record<Exclude<Result["error"], null | "cancelled">, Advice> = {
  timeout: [
    "Timed out",
    "Your server did not answer in time",
    "Answer with a 2xx as soon as the request is verified, and do slow work afterwards. Check also that no firewall drops the connection.",
  ],
  connection_refused: [
    "Connection refused",
    "Nothing is listening at this address",
    "Check that your server is running, and that the URL has the right host and port.",
  ],
  connection_reset: [
    "Connection reset",
    "Your server closed the connection without answering",
    "Look in its logs for a crash or restart at this time, and check any proxy in front of it.",
  ],
  host_unreachable: [
    "Host unreachable",
    "There is no route to your server",
    "Check that the host is up, and that its firewall accepts connections from the internet.",
  ],
  dns_failed: [
    "DNS failed",
    "The host name could not be looked up",
    "Check the URL's spelling, and that the name has a public A or AAAA record.",
  ],
  tls_error: ["TLS error", "A secure connection could not be made", ""],
  network_error: [
    "Network error",
    "The connection failed, or the answer was not HTTP",
    "Check that the URL's scheme and port lead to a web server.",
  ],
  redirect_not_followed: [
    "Redirect",
    "Your server answered with a redirect",
    "Redirects are never followed. Change the endpoint's URL to the final address: often a trailing slash or www is missing.",
  ],
  blocked_target: [
    "Address blocked",
    "The URL leads to an address that is not public",
    "Point the endpoint, or its DNS record, at a public address.",
  ],
  blocked_protocol: [
    "Protocol blocked",
    "The URL's protocol is not allowed",
    "Change the endpoint's URL to https.",
  ],
  blocked_port: [
    "Port blocked",
    "The URL's port is not allowed",
    "Change the endpoint's URL to an allowed port, usually 443.",
  ],
  credentials_in_url: [
    "Credentials in URL",
    "The URL contains a user name or password",
    "Take them out of the URL, and enter them under the endpoint's Authentication and TLS, with the method Basic.",
  ],
  invalid_url: ["Invalid URL", "The endpoint's URL is not valid", "Edit the endpoint and enter a whole URL."],
  token_refused: [
    "Token refused",
    "The OAuth token URL gave no token, so nothing was sent",
    "Check the token URL, client id, client secret, scope and audience, and enter them again under the endpoint's Authentication and TLS.",
  ],
  body_too_large: [
    "Body too large",
    "The template made too large a body, so nothing was sent",
    "Edit the endpoint's template. Later attempts and replays use the new one.",
  ],
  internal_error: [
    "Sender error",
    "The fault was on the sending side",
    "Nothing needs fixing on your server, and this does not count toward disabling the endpoint.",
  ],
  endpoint_disabled: ["Endpoint disabled", "It was closed because the endpoint was disabled", ""],
  subscriber_access_lost: [
    "Access lost",
    "It was closed because the subscriber lost access",
    "If that is still so, the endpoint's page has a Repair button.",
  ],
  plan_without_api: ["Plan without API", "It was closed because the plan has no API", ""],
};

/** A request for a token fails with the same errors as one to the receiver. Only its detail tells them apart. */
const ABOUT_TOKEN = /^(Relay could not get an OAuth token|The OAuth token URL gave no token)/;

const TOKEN_URL_FAILED: Advice = [
  "Token URL failed",
  "The request for an OAuth token failed, so nothing was sent",
  "Check that the authorization server is up and can be reached from the internet. If the token URL is wrong, replace the credentials under the endpoint's Authentication and TLS.",
];

/** The detail of a TLS error names the API's fields if they are the cure. */
const ABOUT_TLS_FIELDS = /tls\.(ca|cert)|client certificate/;

const CERTIFICATE_NEEDED: Advice = [
  "TLS error",
  "A secure connection could not be made",
  "An authority or a client certificate is entered under the endpoint's Authentication and TLS.",
];

const CHECK_SECRET =
  "Check that it verifies the raw request body with this endpoint's current signing secret";
const CHECK_UPSTREAM =
  "Check that the application behind your proxy or load balancer is running and keeping up.";

const STATUSES: Record<number, Advice> = {
  400: [
    "Bad request",
    "Your server rejected the request",
    `${CHECK_SECRET}, and that it accepts this event type.`,
  ],
  401: [
    "Unauthorized",
    "Your server did not accept the request as authentic",
    `${CHECK_SECRET}. If the route needs a login, enter or renew it under the endpoint's Authentication and TLS.`,
  ],
  403: [
    "Forbidden",
    "Your server refused the request",
    `${CHECK_SECRET}, and exempt the route from CSRF checks and bot filters.`,
  ],
  404: [
    "Not found",
    "Your server has no route at this path",
    "Check the path in the endpoint's URL, and that the route is deployed.",
  ],
  405: ["Method not allowed", "This route does not accept POST", "Make the route accept POST requests."],
  410: [
    "Gone",
    "Your server said that this endpoint is gone for good",
    "If that is a mistake, restore the route or change the endpoint's URL.",
  ],
  413: [
    "Too large",
    "The request was too large for your server",
    "Raise the body size limit of your server and any proxy to 2 MB.",
  ],
  429: [
    "Too many requests",
    "Your server is limiting requests",
    "Raise its limit for this route, or lower the endpoint's concurrency.",
  ],
  502: ["Bad gateway", "Your proxy could not reach your application", CHECK_UPSTREAM],
  503: ["Unavailable", "Your server is down or overloaded", CHECK_UPSTREAM],
  504: ["Gateway timeout", "Your proxy gave up waiting for your application", CHECK_UPSTREAM],
};

const SERVER_ERROR: Advice = [
  "Server error",
  "Your server hit an error while handling the request",
  "Read its response, and look in its logs for an exception at this time.",
];
const REJECTED: Advice = [
  "Rejected",
  "Your server did not accept the request",
  "Read its response for the reason. Only a 2xx counts as delivered.",
];

export const isSuccess = ({ response_status_code: status }: Result) =>
  status !== null && status >= 200 && status < 300;

/** The API gives it the status `failed`, but nothing went wrong at the receiver. */
export const isCancelled = ({ error }: Result) => error === "cancelled";

/** Only a poll endpoint's delivery succeeds without an attempt. */
export const isAcknowledged = ({ status, attempts }: Delivery) => status === "succeeded" && attempts === 0;

function byError(error: keyof typeof ERRORS, detail: string): Advice {
  if (error === "token_refused" || error === "internal_error") return ERRORS[error];
  if (ABOUT_TOKEN.test(detail)) return TOKEN_URL_FAILED;
  return error === "tls_error" && ABOUT_TLS_FIELDS.test(detail) ? CERTIFICATE_NEEDED : ERRORS[error];
}

/** Undefined unless something went wrong. The fix for a closure or a TLS error is in its `error_detail`. */
export function diagnose(result: Result) {
  const { error, response_status_code: status } = result;
  if (isSuccess(result) || error === "cancelled" || (!error && status === null)) return undefined;
  const byStatus = (code: number) => STATUSES[code] ?? (code >= 500 ? SERVER_ERROR : REJECTED);
  const [label, cause, fix] = error ? byError(error, result.error_detail ?? "") : byStatus(Number(status));
  return { label, cause, fix };
}

/** Such as "200 OK", "503 Unavailable" or "Timed out". */
export function summary(result: Result): string {
  if (isCancelled(result)) return "–";
  const label = isSuccess(result) ? "OK" : diagnose(result)?.label;
  return [result.response_status_code, label].filter(Boolean).join(" ") || "No answer yet";
}
