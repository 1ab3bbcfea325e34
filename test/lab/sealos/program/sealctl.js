import { spawn } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { program } from "commander";
import { stringify } from "yaml";
import { render } from "./templates.js";

function serve(directory, { port }) {
  const config = `${mkdtempSync("/run/sealctl-")}/config.yml`;
  const storage = { filesystem: { rootdirectory: directory } };
  writeFileSync(config, stringify({ version: 0.1, http: { addr: `:${port}` }, storage }));
  // The real one is a single process, so the registry must end however this one does.
  const registry = spawn("setpriv", ["--pdeathsig", "KILL", "/opt/lab-sealos/registry", "serve", config], {
    stdio: "ignore",
  });
  registry.on("exit", () => program.error(`Error: cannot serve on :${port}`));
}

program
  .command("render <directories...>")
  .option("--clear")
  .action((directories, options) => render(directories, process.env, options));
program
  .command("registry")
  .command("serve")
  .command("filesystem <directory>")
  .requiredOption("-p, --port <port>")
  .option("--disable-logging [boolean]")
  .action(serve);
program.parse();
