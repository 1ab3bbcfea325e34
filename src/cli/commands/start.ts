import { existsSync } from "node:fs";
import { DEFAULT_CONFIG, type Options, print, type Terminal } from "../terminal.ts";

export async function demo(terminal: Terminal, { port }: { port?: number }): Promise<number> {
  const { runDemo } = await import("../demo.ts");
  await runDemo({ port }, terminal);
  return 0;
}

/** A file that was named and is missing is a mistake, and no wish for the demo. */
export async function start(terminal: Terminal, options: Options & { port?: number }): Promise<number> {
  if (options.config !== DEFAULT_CONFIG || existsSync(options.config)) {
    return (await import("./serve.ts")).serve(terminal, options);
  }
  print(terminal.stdout, [
    "There is no upkeel.yaml here, so this is the demo: a local chat page and a simulated fleet.",
  ]);
  return demo(terminal, options);
}
