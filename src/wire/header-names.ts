export const HEADER_NAME = /^[!#$%&'*+.^_`|~0-9A-Za-z-]{1,100}$/;

/** Printable ASCII: anything else is read differently by different servers, or could start another header. */
export const HEADER_VALUE = /^[ -~]*$/;

/** These decide how a request is carried. */
const SET_BY_HTTP =
  /^(host|content-(length|encoding)|transfer-encoding|connection|keep-alive|te|trailer|upgrade|expect|proxy-.*|__proto__)$/i;

/** Relay sets these unless the endpoint does. */
const SET_BY_DEFAULT = /^(content-type|user-agent)$/i;

const SET_BY_FORMATS = /^(webhook-(id|timestamp|signature)|relay-(event-id|delivery-id|signature))$/i;

export function isBarredFromFormats(name: string): boolean {
  return SET_BY_HTTP.test(name) || SET_BY_DEFAULT.test(name);
}

export function isBarredFromEndpoints(name: string): boolean {
  return SET_BY_HTTP.test(name) || SET_BY_FORMATS.test(name);
}
