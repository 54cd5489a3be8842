import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";

declare const content: unique symbol;

/** `T` as encrypted text: the key's name, the nonce, the ciphertext and the tag, joined by dots. */
export type Sealed<T> = string & { readonly [content]?: T };

const CIPHER = "aes-256-gcm";

/** Unless told the length, Node also accepts a tag that was cut down to as few as four bytes. */
const WHOLE_TAG = { authTagLength: 16 };

export class UnknownKeyError extends Error {}

/** Seals with the newest encryption key, and opens with any. */
export class Keyring {
  readonly #keys: Map<string, Buffer>;
  /** How everything sealed with the newest key begins. */
  readonly newest: string;

  constructor(newestFirst: Buffer[]) {
    this.#keys = new Map(newestFirst.map((key) => [nameOf(key), key]));
    [this.newest = ""] = this.#keys.keys();
  }

  seal<T>(value: T): Sealed<T> {
    const nonce = randomBytes(12);
    const cipher = createCipheriv(CIPHER, this.#key(this.newest), nonce);
    const text = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
    const parts = [nonce, text, cipher.getAuthTag()].map((part) => part.toString("base64url"));
    return [this.newest, ...parts].join(".");
  }

  open<T>(sealed: Sealed<T>): T {
    const [name = "", nonce = "", text = "", tag = ""] = sealed.split(".");
    const decipher = createDecipheriv(CIPHER, this.#key(name), Buffer.from(nonce, "base64url"), WHOLE_TAG);
    decipher.setAuthTag(Buffer.from(tag, "base64url"));
    return JSON.parse(decipher.update(text, "base64url", "utf8") + decipher.final("utf8"));
  }

  #key(name: string): Buffer {
    const key = this.#keys.get(name);
    if (!key) throw new UnknownKeyError("The secret was encrypted with a key that this node was not given");
    return key;
  }
}

function nameOf(key: Buffer): string {
  return createHash("sha256").update(key).digest("hex").slice(0, 12);
}
