import { expect, onTestFinished, test } from "vitest";
import { ThreadedSender, threadsFor } from "../../src/sending/threads.ts";
import { times } from "../api/helpers.ts";
import { startDnsStub } from "../support/dns.ts";
import { waitFor } from "../support/wait.ts";
import { sendFromChild, serveHttp } from "./harness.ts";
import { LOOPBACK, requestFor } from "./request.ts";

async function startThreads(count = 3) {
  const dns = await startDnsStub();
  dns.answer("*.hooks.test", ["127.0.0.1"]);
  const sender = new ThreadedSender({ policy: LOOPBACK, dnsServers: [dns.address], mostIdle: 300 }, count);
  onTestFinished(async () => {
    sender.close();
    await dns.close();
  });
  return sender;
}

test("the number of threads follows the cores", () => {
  expect([1, 2, 4, 6, 8, 16, 128].map(threadsFor)).toEqual([1, 1, 1, 2, 3, 4, 4]);
});

test("each outcome comes back to its own attempt, and a host's endpoints share a connection", async () => {
  const sender = await startThreads();
  const { port, sockets } = await serveHttp((response) => response.end(response.req.url));
  for (const path of ["a", "b"]) {
    const outcomes = times(20, (n) => sender.send(requestFor(`http://h${n}.hooks.test:${port}/${path}${n}`)));
    expect(await Promise.all(outcomes)).toMatchObject(times(20, (n) => ({ response_body: `/${path}${n}` })));
  }
  expect(sockets).toHaveLength(20);
  expect(await sender.check("http://127.0.0.1:25/")).toMatchObject({ error: "blocked_port" });
});

test("a thread that is behind is not ready for more until it has nearly caught up", async () => {
  const sender = await startThreads(1);
  let refused = 0;
  for (const request of times(500, () => requestFor("http://127.0.0.1:25/")))
    void sender.send(request).then(() => refused++);
  expect(await new Promise((resolve) => sender.whenCaughtUp(() => resolve(refused)))).toBeGreaterThan(450);
});

test("closing ends the attempts in flight with no outcome", async () => {
  const sender = await startThreads();
  const { url, requests } = await serveHttp(() => {});
  const outcome = sender.send(requestFor(url));
  await waitFor("the request", () => requests.length);
  sender.close();
  for (const each of [outcome, sender.send(requestFor(url))]) expect(await each).toBeUndefined();
});

test.runIf(process.platform === "linux")("more hosts than open files are all reached", async () => {
  const dns = await startDnsStub();
  onTestFinished(dns.close);
  dns.answer("*.hooks.test", ["127.0.0.1"]);
  const { port } = await serveHttp();
  const urls = times(300, (n) => `http://h${n}.hooks.test:${port}`);
  const outcomes = await sendFromChild({ dnsServer: dns.address, urls });
  expect(outcomes.filter((outcome) => outcome.response_status_code === 200)).toHaveLength(300);
});
