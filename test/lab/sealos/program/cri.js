// As much of gRPC and protobuf as the CRI's image service needs.
import { once } from "node:events";
import { connect } from "node:http2";
import { createConnection } from "node:net";

export const IMAGE_SERVICE = "/runtime.v1.ImageService";

const varint = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))]);

/** Field 1, which holds the image in each request, and its name in each image. */
const wrap = (bytes) => Buffer.concat([Buffer.from([0x0a, ...varint(bytes.length)]), bytes]);

/** The content of field 1, which an encoder writes first, or nothing when it is unset. */
export function unwrap(message) {
  if (message[0] !== 0x0a) return Buffer.alloc(0);
  const last = message.findIndex((byte, index) => index > 0 && byte < 128);
  const length = message.subarray(1, last + 1).reduceRight((sum, byte) => sum * 128 + (byte % 128), 0);
  return message.subarray(last + 1, last + 1 + length);
}

export const requestFor = (image) => wrap(wrap(Buffer.from(image)));

export function frame(message) {
  const header = Buffer.alloc(5);
  header.writeUInt32BE(message.length, 1);
  return Buffer.concat([header, message]);
}

/** Not with an iterator, which would destroy the stream before it is answered. */
export async function unframe(stream) {
  const chunks = [];
  await once(
    stream.on("data", (chunk) => chunks.push(chunk)),
    "end",
  );
  return Buffer.concat(chunks).subarray(5);
}

/** Resolves to the reply and its gRPC status. A socket that does not answer gives 14, "unavailable". */
export async function call(socket, path, message) {
  const session = connect("http://localhost", { createConnection: () => createConnection(socket) });
  // The stream reports the same error.
  session.on("error", () => {});
  const stream = session.request({
    ":method": "POST",
    ":path": path,
    "content-type": "application/grpc",
    te: "trailers",
  });
  const headers = {};
  for (const event of ["response", "trailers"]) stream.on(event, (received) => Object.assign(headers, received));
  try {
    const reply = await unframe(stream.end(frame(message)));
    return { reply, status: headers["grpc-status"] ?? "14", error: decodeURIComponent(headers["grpc-message"] ?? "") };
  } catch (error) {
    return { reply: Buffer.alloc(0), status: "14", error: error.message };
  } finally {
    session.destroy();
  }
}
