// Reads a receiver's answer. Only its status decides an attempt, and a receiver that did the work must not get the
// event again because of a stray byte in a cookie. Node's parser refuses many such answers, even at its most lenient.
// This one takes what it can, and notes anything irregular: it may have misjudged where that answer ends, and so the
// connection must not carry another request.

import { SECOND } from "../rules/duration.ts";
import { BYTES_NEEDED, responseText } from "./response-text.ts";

/** Reading on to the end of a long page saves the connection, up to a point. */
const MOST_BYTES = 128 * 1024;

const STATUS_LINE = /^[ \t]*HTTP\/\d(?:\.\d)?[ \t]+([1-9]\d\d)(?!\d)/i;
const TIDY_STATUS_LINE = /^HTTP\/1\.[01] \d{3}(?: [\t -~\x80-\xff]*)?\r$/;
const TIDY_HEADER = /^[\w!#$%&'*+.^`|~-]+:[\t -~\x80-\xff]*\r$/;
const TIDY_CHUNK_SIZE = /^[\da-f]+(?:;[\t -~]*)?\r$/i;
const USED_HEADER =
  /^(connection|content-length|content-type|keep-alive|location|retry-after|transfer-encoding)[ \t]*:(.*)/i;

type Part = "status" | "headers" | "body" | "chunk size" | "chunk" | "chunk end" | "trailers" | "nothing";

/** Takes bytes as Latin-1 text, in which one character is one byte. */
export class ResponseReader {
  /** The final status, from the moment that its line has ended. */
  status: number | undefined;
  /** The first value of each header that Relay uses, by its name in lower case. */
  readonly headers = new Map<string, string>();
  bytesRead = 0;

  readonly #bodyBytes: number;
  #awaited: Part = "status";
  #line = "";
  /** Of the body or chunk that is being read. */
  #bytesLeft = 0;
  #body = "";
  #isTidy = true;
  #isHttp10 = false;

  /** It keeps at least this many bytes of the body. */
  constructor(bodyBytes = BYTES_NEEDED) {
    this.#bodyBytes = bodyBytes;
  }

  /** Nothing more is worth reading. Without a status, that means that the answer is not HTTP. */
  get hasEnded(): boolean {
    return this.#awaited === "nothing";
  }

  get bytes(): Buffer {
    return Buffer.from(this.#body, "latin1");
  }

  /** As the log keeps it. */
  get body() {
    return responseText(this.bytes, this.headers.get("content-type"));
  }

  /** How long the receiver says that it will keep the connection. Zero if it cannot serve again. */
  get keepAliveMs(): number {
    const connection = this.headers.get("connection") ?? "";
    const stays = this.#isHttp10 ? /\bkeep-alive\b/i.test(connection) : !/\bclose\b/i.test(connection);
    if (!this.hasEnded || !this.#isTidy || !stays) return 0;
    return Number(/\btimeout=(\d+)/i.exec(this.headers.get("keep-alive") ?? "")?.[1] ?? Infinity) * SECOND;
  }

  read(bytes: string): void {
    this.bytesRead += bytes.length;
    let at = 0;
    while (at < bytes.length && !this.hasEnded) {
      const isData = this.#awaited === "body" || this.#awaited === "chunk";
      at = isData ? this.#readData(bytes, at) : this.#readLine(bytes, at);
    }
    if (at < bytes.length || (this.bytesRead > MOST_BYTES && !this.hasEnded)) this.#giveUp();
  }

  #readData(bytes: string, from: number): number {
    const to = Math.min(bytes.length, from + this.#bytesLeft);
    if (this.#body.length <= this.#bodyBytes) this.#body += bytes.slice(from, to);
    this.#bytesLeft -= to - from;
    if (this.#bytesLeft === 0) this.#awaited = this.#awaited === "chunk" ? "chunk end" : "nothing";
    return to;
  }

  #readLine(bytes: string, from: number): number {
    const end = bytes.indexOf("\n", from);
    if (end < 0) {
      // Another protocol may never send a line break.
      const isStart = this.#awaited === "status" && this.#line === "";
      if (isStart && !/[\sh]/i.test(bytes.charAt(from))) this.#giveUp();
      this.#line += bytes.slice(from);
      return bytes.length;
    }
    const line = this.#line + bytes.slice(from, end);
    this.#line = "";
    if (this.#awaited === "status") this.#takeStatus(line);
    else if (this.#awaited === "chunk size") this.#takeChunkSize(line);
    else if (line === "\r" || line === "") this.#takeEmptyLine(line);
    else if (this.#awaited === "chunk end") this.#giveUp();
    else this.#takeHeader(line);
    return end + 1;
  }

  #takeStatus(line: string): void {
    this.#isTidy &&= TIDY_STATUS_LINE.test(line);
    if (line.trim() === "") return;
    const status = Number(STATUS_LINE.exec(line)?.[1]);
    // Any other 1xx is followed by another status. What follows a 101 is not HTTP.
    if (status >= 200 || status === 101) this.status = status;
    this.#isHttp10 = line.startsWith("HTTP/1.0");
    if (Number.isNaN(status) || status === 101) this.#giveUp();
    else this.#awaited = "headers";
  }

  #takeHeader(line: string): void {
    this.#isTidy &&= TIDY_HEADER.test(line);
    const [, given, value = ""] = USED_HEADER.exec(line) ?? [];
    if (!given || this.status === undefined || this.#awaited === "trailers") return;
    const name = given.toLowerCase();
    if (this.headers.has(name)) this.#isTidy &&= !/^(content-length|transfer-encoding)$/.test(name);
    else this.headers.set(name, value.trim());
  }

  #takeEmptyLine(line: string): void {
    this.#isTidy &&= line === "\r";
    if (this.#awaited === "chunk end") this.#awaited = "chunk size";
    else if (this.#awaited === "trailers") this.#awaited = "nothing";
    else if (this.status === undefined) this.#awaited = "status";
    else this.#beginBody();
  }

  #beginBody(): void {
    const coding = this.headers.get("transfer-encoding");
    const length = this.headers.get("content-length");
    if (this.status === 204 || this.status === 304) {
      this.#isTidy &&= coding === undefined && (length ?? "0") === "0";
      this.#awaited = "nothing";
    } else if (coding !== undefined && /chunked$/i.test(coding)) {
      this.#isTidy &&= length === undefined && coding.toLowerCase() === "chunked";
      this.#awaited = "chunk size";
    } else {
      // Without a length, the body ends when the connection does.
      this.#isTidy &&= coding === undefined && /^\d+$/.test(length ?? "");
      this.#bytesLeft = Number(/^\d+/.exec(length ?? "")?.[0] ?? Infinity);
      this.#awaited = this.#bytesLeft === 0 ? "nothing" : "body";
    }
  }

  #takeChunkSize(line: string): void {
    this.#isTidy &&= TIDY_CHUNK_SIZE.test(line);
    this.#bytesLeft = Number.parseInt(line, 16);
    if (this.#bytesLeft >= 0) this.#awaited = this.#bytesLeft === 0 ? "trailers" : "chunk";
    else this.#giveUp();
  }

  #giveUp(): void {
    this.#isTidy = false;
    this.#awaited = "nothing";
  }
}
