import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { explain } from "../runtime/errors.ts";
import { redact } from "../runtime/redact.ts";
import { DEFAULT_CONFIG, print, type Terminal } from "./terminal.ts";

const BUTTONS = {
  approve: "approve the request or the changed plan that a run is waiting with",
  reject: "reject it",
  cancel: "call off a run that has changed nothing yet; or, given its request's number, a group or a one-off window",
  pause: "stop a run at its next safe point",
  resume: "go on with a paused run, or with one that no process is working on",
  retry: "go on with a failed run, from the step that failed",
  abandon: "end a run, and leave the cluster as it is",
} as const;

export type Button = keyof typeof BUTTONS;

const wholeNumber = (least: number, most: number) => (typed: string) => {
  if (/^\d+$/.test(typed) && Number(typed) >= least && Number(typed) <= most) return Number(typed);
  throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
};

const names = (typed: string, earlier: string[] = []) => [...earlier, ...typed.split(/[\s,]+/).filter(Boolean)];

/** Runs one command line and gives its exit status. Each command's code is loaded only when it is called. */
export async function runCli(argv: readonly string[], terminal: Terminal): Promise<number> {
  let status = 0;
  const program = new Command("upkeel")
    .description("Upgrades self-managed Kubernetes clusters, from Slack or from here.")
    .option("--config <file>", "the configuration", DEFAULT_CONFIG)
    .option("--json", "report as JSON")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => terminal.stdout.write(text),
      writeErr: (text) => terminal.stderr.write(text),
      outputError: (text) => print(terminal.stderr, [text.trim()]),
    })
    .exitOverride();

  function add<O>(
    usage: string,
    summary: string,
    load: () => Promise<(terminal: Terminal, options: O, ...operands: string[]) => Promise<number>>,
  ): Command {
    const command = program.command(usage, { hidden: !summary }).description(summary);
    return command.action(async () => {
      status = await (await load())(terminal, command.optsWithGlobals<O & object>(), ...command.args);
    });
  }

  const breakGlass = (command: Command) =>
    command
      .requiredOption("--reason <text>", "why this is not done in Slack; it is announced and recorded")
      .option("--as <name>", "who is doing it (default: the user logged in)")
      .option("-y, --yes", "do not ask before going ahead");
  const now = (command: Command) => command.option("--now", "ignore the change windows; this is recorded");
  const accepting = (command: Command) =>
    command.option("--accept <ids>", "blockers to accept, by their ids; --reason is recorded as why", names);
  const withPort = (command: Command) =>
    command.option("--port <number>", "the port of the demo's chat page; 0 takes a free one", wholeNumber(0, 65535));

  const starting = () => import("./commands/start.ts");
  add(
    "init [address]",
    "write upkeel.yaml from one control-plane node, given as user@host",
    async () => (await import("./commands/init.ts")).init,
  )
    .option("--name <name>", "what to call the cluster", "prod")
    .option("--channel <id>", "the Slack channel for upgrades; asked for if left out")
    .option(
      "--approvers <ids>",
      "the Slack users and groups who may approve; asked for if left out",
      (typed: string, earlier?: string) => `${earlier ?? ""},${typed}`,
    )
    .option("--self-approve", "let approvers approve their own requests")
    .option("-i, --identity-file <file>", "the SSH key (default: the agent, or else the usual key in ~/.ssh)")
    .option("--passphrase-env <name>", "the variable that holds the key's passphrase")
    .option("--known-hosts <file>", "where to record host keys (default: known_hosts beside the configuration)")
    .option("--jump <address>", "a jump host")
    .addOption(new Option("--transport <name>", "openssh runs the ssh program").choices(["ssh2", "openssh"]))
    .option("--trust <fingerprints>", "host keys to trust without being asked, as SHA256:…", names);
  add(
    "doctor [cluster]",
    "try Slack, the database, SSH, sudo and each API server",
    async () => (await import("./commands/doctor.ts")).doctor,
  );
  add("serve", "run the bot", async () => (await import("./commands/serve.ts")).serve).option(
    "--listen <address>",
    "where to serve health and metrics, in place of http.listen",
  );
  withPort(add("start", "", async () => (await starting()).start));
  withPort(
    add("demo", "run the bot with a local chat page and a simulated fleet", async () => (await starting()).demo),
  );
  add(
    "config",
    "check the configuration and print it in full",
    async () => (await import("./commands/config.ts")).config,
  ).option("--schema", "print the JSON Schema for editors instead");
  add(
    "plan <cluster> <version>",
    "show the plan and its findings",
    async () => (await import("./commands/plan.ts")).plan,
  ).option("--dry-start", "also stage the release and try its binaries on every node, then remove what was staged");
  add(
    "status [cluster]",
    "show the fleet, or one cluster and its run",
    async () => (await import("./commands/status.ts")).status,
  ).option("--log", "print all that was collected for the cluster's last failure");
  add(
    "windows <cluster>",
    "show the next windows and the freezes",
    async () => (await import("./commands/windows.ts")).windows,
  ).option("--at <time>", "answer for another time, such as 2027-03-01T02:00Z");
  add(
    "history [cluster]",
    "list past runs, or export the audit",
    async () => (await import("./commands/history.ts")).history,
  )
    .addOption(
      new Option("--limit <number>", "how many runs")
        .argParser(wholeNumber(1, 10_000))
        .default(20)
        .conflicts(["audit", "csv", "since", "until"]),
    )
    .option("--audit", "who did what and why, for one cluster or all")
    .option("--csv", "the audit as CSV")
    .option("--since <time>", "the audit from this date (UTC) or time on")
    .option("--until <time>", "the audit up to this time, or to the end of this date (UTC)");
  add(
    "diagnose <file>",
    "name the cause in a log; - is standard input",
    async () => (await import("./commands/diagnose.ts")).diagnose,
  );

  program.commandsGroup("Break-glass commands:");
  const run = async () => (await import("./commands/run.ts")).run;
  accepting(now(breakGlass(add("run <cluster> <version>", "upgrade a cluster", run))));
  for (const button of ["approve", "reject", "cancel", "pause", "resume", "retry", "abandon"] as const) {
    const press = async () => (await import("./commands/press.ts")).press(button);
    const command = breakGlass(add(`${button} <cluster>`, BUTTONS[button], press));
    if (button === "approve" || button === "resume" || button === "retry") now(command);
    if (button === "approve") accepting(command);
  }
  now(
    breakGlass(
      add(
        "rollback <cluster>",
        "roll back the last run",
        async () => (await import("./commands/rollback.ts")).rollback,
      ),
    ),
  )
    .addOption(
      new Option("--route <route>", "default: the cheapest that loses nothing").choices([
        "clean-up",
        "revert",
        "restore",
      ]),
    )
    .option("--confirm-off <nodes>", "nodes that do not answer and that you know to be switched off", names)
    .option("--confirm-name <cluster>", "the cluster's name, which a restore otherwise asks for")
    .option("--from-nodes", "take the run from the nodes' backups, when its database is gone");

  const calendar = () => import("./commands/calendar.ts");
  breakGlass(
    add("freeze <cluster> <until...>", "hold upgrades, as in: freeze prod 3d", async () => (await calendar()).freeze),
  );
  breakGlass(
    add("unfreeze <cluster>", "lift the freezes that commands have set", async () => (await calendar()).unfreeze),
  );
  breakGlass(
    add(
      "window <cluster> <when...>",
      "open a one-off window, as in: window prod now 2h",
      async () => (await calendar()).window,
    ),
  );

  try {
    await program.parseAsync(argv, { from: "user" });
    return status;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    print(terminal.stderr, [`upkeel: ${redact(explain(error))}`]);
    return 1;
  }
}
