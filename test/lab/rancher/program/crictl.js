#!/opt/lab/node
// A few of crictl's calls, over ctr. No package has the real one.
import { existsSync, readdirSync } from "node:fs";
import { SOCKET } from "./runtime.js";
import { fatal, LAB_BIN, read, run } from "./system.js";

const words = process.argv.slice(2);
const options = { config: process.env.CRI_CONFIG_FILE, endpoint: process.env.CONTAINER_RUNTIME_ENDPOINT };
while (words[0]?.startsWith("-")) {
  const [name, value = words.shift()] = words.shift().split("=");
  if (["-c", "--config"].includes(name)) options.config = value;
  if (["-r", "--runtime-endpoint"].includes(name)) options.endpoint = value;
}
const endpoint = options.endpoint ?? (existsSync(options.config ?? "") ? read(options.config) : "");
if (!endpoint.includes(SOCKET)) fatal("validate service connection: dial unix /var/run/dockershim.sock: no such file");

const ctr = (...args) => run(`${LAB_BIN}/ctr`, "-a", SOCKET, "-n", "k8s.io", ...args);
const full = (image) => (/^[^/]+[.:][^/]+\//.test(image) ? image.replace(/^index\./, "") : `docker.io/${image}`);

/** The real one asks containerd, which knows its own mirrors. */
function hostsDirectory() {
  const lines = readdirSync("/proc").map((pid) =>
    existsSync(`/proc/${pid}/cmdline`) ? read(`/proc/${pid}/cmdline`) : "",
  );
  return `${/^containerd\0-c\0([^\0]+)\/config\.toml/m.exec(lines.join("\n"))?.[1]}/certs.d`;
}

const [command, ...rest] = words;
const image = rest.at(-1);
const COMMANDS = {
  info: () => ctr("version"),
  images: () => ctr("images", "ls", "-q"),
  async inspecti() {
    if (!(await COMMANDS.images()).split("\n").includes(full(image))) fatal(`no such image "${image}" present`);
    return "{}";
  },
  async pull() {
    await ctr("images", "pull", "--hosts-dir", hostsDirectory(), full(image));
    return `Image is up to date for ${image}`;
  },
};
if (!COMMANDS[command]) fatal(`crictl stand-in: ${command} is not implemented`);
console.log(await COMMANDS[command]().catch((error) => fatal(error.message)));
