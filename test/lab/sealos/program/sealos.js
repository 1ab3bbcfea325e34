// The part of the sealos command that makes a cluster, adds workers and delivers images. All else is refused.
import { readFileSync } from "node:fs";
import { program } from "commander";
import { add, run } from "./apply.js";
import { login, logout, sync } from "./registry.js";
import { configOf, create, idOf, pull, remove, state } from "./store.js";

const list = (text) => text.split(",").filter(Boolean);
const print = (value) => console.log(JSON.stringify(value, null, 4));

program
  .command("run <image>")
  .requiredOption("--masters <ips>", "", list)
  .option("--nodes <ips>", "", list, [])
  .requiredOption("-i, --pk <file>")
  .action(run);
program.command("add").requiredOption("--nodes <ips>", "", list).action(add);

program.command("pull <image>").action((image) => {
  pull(image);
  console.log(idOf(image));
});
program
  .command("images")
  .requiredOption("--json")
  .action(() => print(state().images.map((name) => ({ id: idOf(name), names: [name] }))));
program
  .command("inspect <image>")
  .option("-t, --type <type>")
  .action((image) => print({ Name: image, OCIv1: { architecture: "amd64", os: "linux", config: configOf(image) } }));
program
  .command("create <image>")
  .option("-c, --cluster <name>", "", "default")
  .requiredOption("--short")
  .action((image, { cluster }) => console.log(create(cluster, image)));
program
  .command("containers")
  .requiredOption("--json")
  .action(() => {
    const containers = Object.entries(state().containers);
    print(containers.map(([containername, { id, image }]) => ({ id, imagename: image, containername })));
  });
program.command("rm <container>").action(remove);

program
  .command("login <registry>")
  .requiredOption("-u, --username <name>")
  .option("-p, --password <password>")
  .option("--password-stdin")
  .action((host, { username, password, passwordStdin }) =>
    login(host, username, passwordStdin ? readFileSync(0, "utf8").trim() : password),
  );
program.command("logout <registry>").action(logout);
program.command("registry").command("sync <source> <target>").action(sync);
program.command("version").action(() => console.log("SealosVersion:\n  gitVersion: 5.1.1"));

await program.parseAsync().catch((error) => program.error(`Error: ${error.message}`));
