import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import { KUBECONFIG } from "../../../src/demo/fleet/capi/capi.ts";

/** A simulated cluster's API over HTTPS. */
export function workloadServer(tls, sim) {
  const api = sim.access().managed.api("", async () => KUBECONFIG);
  return createServer(tls, async (incoming, response) => {
    const { pathname: path, searchParams } = new URL(incoming.url, "https://127.0.0.1");
    const sent = await text(incoming);
    const request = {
      ...{ method: incoming.method, path, query: Object.fromEntries(searchParams) },
      body: sent ? JSON.parse(sent) : undefined,
      metadataOnly: incoming.headers.accept.includes("as=PartialObjectMetadata"),
    };
    const { status, body } = await api.request(request).catch(({ message }) => ({ status: 503, body: { message } }));
    const isText = typeof body === "string";
    response.writeHead(status, { "content-type": isText ? "text/plain" : "application/json" });
    response.end(isText ? body : JSON.stringify(body));
  });
}
