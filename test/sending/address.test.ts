import fc from "fast-check";
import { expect, test } from "vitest";
import { classifyAddress } from "../../src/sending/address.ts";

test.each(
  Object.entries({
    loopback: ["127.0.0.1", "127.255.255.254", "::1", "::ffff:127.0.0.1", "::ffff:7f00:1", "64:ff9b::7f00:1"],
    private: [
      "10.0.0.1",
      "172.16.0.1",
      "172.31.255.255",
      "192.168.1.1",
      "fd00::1",
      "fec0::1",
      "2002:a00:1::",
    ],
    "link-local": ["169.254.1.1", "fe80::1", "fe80::1%eth0"],
    "carrier NAT": ["100.64.0.1", "100.127.255.255"],
    multicast: ["224.0.0.1", "ff02::1"],
    reserved: [
      "0.0.0.0",
      "0.1.2.3",
      "255.255.255.255",
      "240.0.0.1",
      "198.18.0.1",
      "192.0.2.1",
      "168.63.129.16",
    ],
  }).flatMap(([reason, addresses]) => addresses.map((address) => [address, reason])),
)("%s is %s", (address, reason) => {
  expect(classifyAddress(address)).toBe(reason);
});

test.each(["::", "::7f00:1", "::ffff:0:a00:1", "64:ff9b:1::808:808", "2001:db8::1", "100::1", "4000::1"])(
  "%s is reserved",
  (address) => expect(classifyAddress(address)).toBe("reserved"),
);

test.each(["8.8.8.8", "172.32.0.1", "100.128.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::8.8.8.8"])(
  "%s is public",
  (address) => expect(classifyAddress(address)).toBeUndefined(),
);

test("an IPv4 address is judged the same in every IPv6 wrapping", () => {
  const groups = (bits: number) => `${(bits >>> 16).toString(16)}:${(bits & 0xffff).toString(16)}`;
  fc.assert(
    fc.property(fc.ipV4(), (address) => {
      const bits = address.split(".").reduce((sum, byte) => sum * 256 + Number(byte), 0);
      const wrappings = [
        `::ffff:${groups(bits)}`,
        `64:ff9b::${groups(bits)}`,
        `2002:${groups(bits)}::1`,
        `2001:0:808:808:0:0:${groups(~bits)}`,
        `2001:0:${groups(bits)}:0:0:f7f7:f7f7`,
      ];
      for (const wrapped of wrappings)
        expect(classifyAddress(wrapped), wrapped).toBe(classifyAddress(address));
    }),
    { seed: 1, numRuns: 500 },
  );
});
