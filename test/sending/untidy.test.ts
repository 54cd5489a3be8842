// Receivers as they are. Only the status decides, and an answer that is not tidy costs only its connection.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ResponseReader } from "../../src/sending/response.ts";
import { responseText } from "../../src/sending/response-text.ts";
import { runProgram } from "../support/process.ts";
import { serveHttp, serveRaw, startSender } from "./harness.ts";

const HEAD = "HTTP/1.1 200 OK\r\n";
const REST = "Content-Length: 2\r\n\r\nok";

const UNTIDY: [string, string][] = [
  ["a control byte in a cookie", `${HEAD}Set-Cookie: a=\x01\r\n${REST}`],
  ["bare line feeds", "HTTP/1.1 200 OK\nContent-Length: 2\n\nok"],
  ["Content-Length twice", `${HEAD}Content-Length: 2\r\n${REST}`],
  ["a space in a header's name", `${HEAD}X Powered: PHP\r\n${REST}`],
  ["a space before the colon", `${HEAD}Content-Length : 2\r\n\r\nok`],
  ["a folded header", `${HEAD}X-Note: a\r\n b\r\n${REST}`],
  [
    "both a length and chunks",
    `${HEAD}Content-Length: 9\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n`,
  ],
  ["more than its length", `${HEAD}${REST}\r\n`],
  ["HTTP/2 as its version", `HTTP/2 200\r\n${REST}`],
];

const TIDY: [string, string][] = [
  ["a length", HEAD + REST],
  ["no reason", `HTTP/1.1 200\r\n${REST}`],
  [
    "chunks and trailers",
    `${HEAD}Transfer-Encoding: chunked\r\n\r\n1;a=b\r\no\r\n1\r\nk\r\n0\r\nX-Sum: 1\r\n\r\n`,
  ],
  ["early hints", `HTTP/1.1 103 Early Hints\r\nContent-Length: 7\r\n\r\n${HEAD}${REST}`],
  ["HTTP/1.0 and keep-alive", `HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\n${REST}`],
];

/** Sends twice to a receiver that gives this answer to every request, and never hangs up. */
async function connectionsFor(answer: string): Promise<number> {
  const { send } = await startSender();
  const { url, sockets } = await serveRaw((socket) => {
    const reply = () => socket.write(answer, "latin1");
    socket.on("data", reply);
    reply();
  });
  for (const outcome of [await send(url), await send(url)])
    expect(outcome).toMatchObject({ response_status_code: 200, response_body: "ok", error: null });
  return sockets.length;
}

function read(...pieces: string[]) {
  const response = new ResponseReader();
  for (const piece of pieces) if (piece !== "") response.read(piece);
  return { status: response.status, text: response.text, isKept: response.keepAliveMs > 0 };
}

describe("an answer with", () => {
  test.each(UNTIDY)(
    "%s counts, as it does for curl, and its connection is not used again",
    async (_, answer) => {
      expect(await connectionsFor(answer)).toBe(2);
      const { url } = await serveRaw((socket) => socket.end(answer, "latin1"));
      const curl = promisify(execFile)("curl", [
        "-s",
        "--noproxy",
        "*",
        "-o",
        "/dev/null",
        "-w",
        "%{http_code}",
        url,
      ]);
      expect((await curl.catch((failure) => failure)).stdout).toBe("200");
    },
  );

  test.each(TIDY)("%s keeps its connection", async (_, answer) => {
    expect(await connectionsFor(answer)).toBe(1);
  });

  test.each([`${HEAD}Connection: close\r\n${REST}`, `HTTP/1.0 200 OK\r\n${REST}`])(
    "no wish to stay gives up its connection %#",
    async (answer) => expect(await connectionsFor(answer)).toBe(2),
  );

  test("headers that are cut off, or endless, still has its status", async () => {
    const { send } = await startSender();
    const cut = await serveRaw((socket) => socket.end(`${HEAD}Set-Coo`));
    const endless = await serveRaw((socket) => socket.write(HEAD + "Set-Cookie: a=b\r\n".repeat(20_000)));
    for (const { url } of [cut, endless])
      expect(await send(url)).toMatchObject({ response_status_code: 200 });
  });
});

test("an answer reads the same wherever the network splits it", () => {
  const answers = fc.constantFrom(...[...TIDY, ...UNTIDY].map(([, answer]) => answer));
  const property = fc.property(answers, fc.array(fc.nat(100)), (answer, places) => {
    const cuts = [0, ...places.toSorted((a, b) => a - b)];
    expect(read(...cuts.map((from, index) => answer.slice(from, cuts[index + 1])))).toEqual(read(answer));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("no answer that is cut short, or followed by more, keeps its connection", () => {
  for (const [, answer] of TIDY) {
    for (let length = 0; length < answer.length; length++)
      expect(read(answer.slice(0, length)).isKept).toBe(false);
    expect(read(answer + answer).isKept).toBe(false);
  }
});

// Loopback's large segments would take the whole body at once, and Node cannot ask for smaller ones.
const HASTY_RECEIVER = `
import socket
server = socket.socket()
server.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1460)
server.bind(("127.0.0.1", 0))
server.listen()
print(server.getsockname()[1], flush=True)
while True:
    client, _ = server.accept()
    client.recv(1024)
    client.sendall(b"HTTP/1.1 413 Too Large\\r\\nContent-Length: 0\\r\\n\\r\\n")
    client.close()`;

test("an answer wins over the failure to write the rest of the request", async () => {
  const { send } = await startSender();
  const port = await runProgram("python3", ["-c", HASTY_RECEIVER]).printed(/^\d+$/);
  const statuses = new Set<number | null>();
  for (let sent = 0; sent < 200; sent++)
    statuses.add((await send(`http://127.0.0.1:${port}`, "x".repeat(300_000))).response_status_code);
  expect([...statuses]).toEqual([413]);
});

test.each([
  ["text/html; charset=ISO-8859-1", Buffer.from("Inválido", "latin1")],
  ['text/plain;charset="UTF-16"', Buffer.from("\uFEFFInválido", "utf16le")],
  ["text/plain; charset=none-such", Buffer.from("Inválido")],
  ["nonsense", Buffer.from("Inválido")],
])("a body in %s is logged as its words", async (type, bytes) => {
  const { send } = await startSender();
  const { url } = await serveHttp((response) => response.writeHead(500, { "Content-Type": type }).end(bytes));
  expect(await send(url)).toMatchObject({ response_body: "Inválido" });
});

test("Windows-1252 has its own characters where Latin-1 has none", () => {
  expect(responseText(Buffer.from([0x93, 0x80, 0x94]), "text/plain; charset=windows-1252").text).toBe("“€”");
});

test("a server that compresses unless asked not to is asked, but an endpoint's own header stands", async () => {
  const { send } = await startSender();
  const { url, requests } = await serveHttp((response) =>
    response.end(response.req.headers["accept-encoding"] === "identity" ? "Sorry" : gzipSync("Sorry")),
  );
  expect(await send(url)).toMatchObject({ response_body: "Sorry" });
  await send(url, "{}", { "ACCEPT-encoding": "br" });
  expect(requests[1]?.message.headers["accept-encoding"]).toBe("br");
});
