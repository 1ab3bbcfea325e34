import { Duplex, type Readable, type Writable } from "node:stream";

/**
 * Two halves as one stream that ends, closes and is destroyed as a socket is. An ssh2 channel does not: it never
 * counts as destroyed, and a write to a dead one is never answered.
 */
export function bridge(from: Readable, to: Writable, close: () => void): Duplex {
  const stream = new Duplex({
    read: () => from.resume(),
    // A failed write means that the far side is gone, which the reading half reports after its last bytes.
    write: (chunk, _encoding, done) => to.write(chunk, () => done()),
    final: (done) => to.end(() => done()),
    destroy(error, done) {
      from.off("data", pass).resume();
      close();
      done(error);
    },
  });
  const pass = (chunk: Buffer) => stream.push(chunk) || from.pause();
  to.on("error", () => {});
  from.on("data", pass);
  from.once("end", () => stream.push(null));
  return stream.once("end", () => stream.destroy());
}
