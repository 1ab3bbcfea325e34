// image-cri-shim: passes the CRI's image calls on to containerd, under the embedded registry's name for an image it has.
import { readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http2";
import { parseArgs } from "node:util";
import { parse } from "yaml";
import { call, frame, IMAGE_SERVICE, requestFor, unframe, unwrap } from "./cri.js";
import { request } from "./registry.js";

const { file } = parseArgs({ options: { file: { type: "string", short: "f" } } }).values;
const config = parse(readFileSync(file, "utf8"));
const hub = { host: new URL(config.address).host, auth: btoa(config.auth) };

async function nameFor(method, image) {
  if (method !== "PullImage") {
    const { reply } = await call(config.cri, `${IMAGE_SERVICE}/ImageStatus`, requestFor(image));
    if (reply.length > 0) return image;
  }
  const path = image.replace(/^[^/]*[.:][^/]*\//, "");
  const manifest = path.replace(/@|:(?=[^/]*$)/, "/manifests/");
  return request(hub, manifest, { method: "HEAD" }).then(
    () => `${hub.host}/${path}`,
    () => image,
  );
}

async function pass(stream, path) {
  let message = await unframe(stream);
  const method = path.split("/").at(-1);
  if (["ImageStatus", "PullImage", "RemoveImage"].includes(method)) {
    // Of a field that comes twice, protobuf keeps the last.
    message = Buffer.concat([message, requestFor(await nameFor(method, `${unwrap(unwrap(message))}`))]);
  }
  const { reply, status, error } = await call(config.cri, path, message);
  stream.respond({ "content-type": "application/grpc" }, { waitForTrailers: true });
  stream.once("wantTrailers", () =>
    stream.sendTrailers({ "grpc-status": status, "grpc-message": encodeURIComponent(error) }),
  );
  stream.end(status === "0" ? frame(reply) : undefined);
}

rmSync(config.shim, { force: true });
createServer()
  .on("stream", (stream, headers) => {
    stream.on("error", console.error);
    pass(stream, headers[":path"]).catch(console.error);
  })
  .listen(config.shim);
