import { randomBytes } from "node:crypto";
import fs from "node:fs";

/** Writing this much takes well under a millisecond. */
export const SLICE_BYTES = 256 * 1024;

/** A file that only holds a place on the disk, so that there is space to give back when the disk fills. */
export class Reserve {
  readonly #path: string;
  readonly #file: number;
  #wanted = 0;
  #nextSlice: NodeJS.Immediate | undefined;

  constructor(path: string) {
    this.#path = path;
    this.#file = fs.openSync(path, "a", 0o600);
    // Opening a database and starting a server both write small files.
    if (this.freeOnDisk() < SLICE_BYTES) this.giveBack(SLICE_BYTES);
  }

  size(): number {
    return fs.fstatSync(this.#file).size;
  }

  freeOnDisk(): number {
    const { bavail, bsize } = fs.statfsSync(this.#path);
    return bavail * bsize;
  }

  /** Grows in the background, a slice at a time so that writes get in between, and as far as the disk allows. */
  growTo(bytes: number): void {
    this.#wanted = bytes;
    if (this.size() >= bytes) return;
    this.#nextSlice ??= setImmediate(() => {
      this.#nextSlice = undefined;
      if (this.#addSlice()) this.growTo(this.#wanted);
    });
  }

  /** For space that has just come free, which another program could take if this waited. */
  growAtOnceTo(bytes: number): void {
    this.#wanted = bytes;
    while (this.#addSlice());
  }

  /** It does not grow again until it is asked to. */
  giveBack(bytes: number): void {
    this.#wanted = 0;
    fs.ftruncateSync(this.#file, Math.max(0, this.size() - bytes));
  }

  close(): void {
    clearImmediate(this.#nextSlice);
    fs.closeSync(this.#file);
  }

  /** False if no more is wanted, or there is no room for it. */
  #addSlice(): boolean {
    try {
      // The last slice of the disk is left for small files.
      if (this.size() >= this.#wanted || this.freeOnDisk() < 2 * SLICE_BYTES) return false;
      // Zeros would hold no place on a file system that compresses.
      fs.writeSync(this.#file, randomBytes(SLICE_BYTES));
      return true;
    } catch {
      // The database's own writes report a disk that fails, and the next of them asks for this slice again.
      return false;
    }
  }
}
