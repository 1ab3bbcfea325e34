// The calls that kubeadm and sealos make. As the real one does, it uses the shim unless told another image endpoint.
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { program } from "commander";
import { parse } from "yaml";
import { call, IMAGE_SERVICE, requestFor, unwrap } from "./cri.js";

const config = parse(readFileSync("/etc/crictl.yaml", "utf8"));

async function ask(method, image) {
  const socket = program.opts().imageEndpoint.replace("unix://", "");
  const { reply, status, error } = await call(socket, `${IMAGE_SERVICE}/${method}`, requestFor(image));
  if (status !== "0")
    program.error(`level=fatal msg="${method} ${image}: rpc error: code = ${status} desc = ${error}"`);
  return unwrap(reply);
}

program
  .option("-r, --runtime-endpoint <socket>")
  .option("-i, --image-endpoint <socket>", "", config["image-endpoint"])
  .option("-D <debug>");
program.command("pull <image>").action(async (image) => {
  console.log(`Image is up to date for ${await ask("PullImage", image)}`);
});
program.command("inspecti <image>").action(async (image) => {
  const id = `${unwrap(await ask("ImageStatus", image))}`;
  if (!id) program.error(`level=fatal msg="no such image \\"${image}\\" present"`);
  console.log(JSON.stringify({ status: { id } }, null, 2));
});
program
  .command("info")
  .option("-o <format>")
  .option("--template <template>")
  .action(() => {
    execSync("ctr version", { stdio: "ignore" });
    console.log(/sandbox_image = "(.*)"/.exec(readFileSync("/etc/containerd/config.toml", "utf8"))[1]);
  });
await program.parseAsync();
