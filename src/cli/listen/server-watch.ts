/** What a Relay server's answers tell about it, beyond what the client returns. */
export class ServerWatch {
  /** Where the API is. Empty until it has answered. */
  url = "";
  /** The server's time as of its latest answer. The laptop's own clock may be minutes off. */
  time = Date.now();

  /** The same `fetch`, watched. */
  around(plain: typeof fetch): typeof fetch {
    return async (target, request) => {
      const response = await plain(target, request);
      const [url = "", path] = String(target).split("/public/v1/");
      if (response.ok && path) {
        this.url = url;
        this.time = Date.parse(response.headers.get("Date") ?? "") || Date.now();
      }
      return response;
    };
  }
}
