export const HEADER_NAME = /^[!#$%&'*+.^_`|~0-9A-Za-z-]{1,100}$/;

/** Printable ASCII: anything else is read differently by different servers, or could start another header. */
export const HEADER_VALUE = /^[ -~]*$/;

const SET_BY_HTTP =
  /^(host|content-(type|length|encoding)|transfer-encoding|connection|keep-alive|te|trailer|upgrade|expect|proxy-.*|user-agent|__proto__)$/i;

const SET_BY_FORMATS = /^(webhook-(id|timestamp|signature)|relay-(event-id|delivery-id|signature))$/i;

/** Relay sets it on every request, or it would change how the request is carried. */
export function isSetByHttp(name: string): boolean {
  return SET_BY_HTTP.test(name);
}

export function isSetByRelay(name: string): boolean {
  return isSetByHttp(name) || SET_BY_FORMATS.test(name);
}
