import type { RouteView } from "../../runs/runs.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { breakGlass, type GlassOptions, runOf } from "../break-glass.ts";
import { describeRoute } from "../describe.ts";
import { follow } from "../follow.ts";
import { prompt, type Terminal } from "../terminal.ts";

interface RollbackOptions extends GlassOptions {
  route?: RouteView["route"];
  confirmOff?: string[];
  confirmName?: string;
  fromNodes?: boolean;
}

/** A restore is never chosen for anyone. */
function choose(routes: readonly RouteView[], wanted: string | undefined): RouteView {
  const open = routes.filter(({ refused }) => refused === undefined);
  const chosen = open.find(({ route }) => (wanted ? route === wanted : route !== "restore"));
  if (chosen) return chosen;
  throw new UpkeelError(
    "route-refused",
    wanted ? `The route ${wanted} is not open.` : "No route that loses nothing is open.",
    {
      fix: open.length ? `Choose with ${open.map(({ route }) => `--route ${route}`).join(" or ")}.` : undefined,
    },
  );
}

async function nameFor(terminal: Terminal, { confirmName }: RollbackOptions): Promise<string> {
  if (confirmName !== undefined) return confirmName;
  if (terminal.stdin.isTTY) return prompt(terminal, "Type the cluster's name to restore it:");
  throw new UpkeelError("name-mismatch", "A restore loses data, so --yes is not enough.", {
    fix: "Add --confirm-name with the cluster's name.",
  });
}

export const rollback = (terminal: Terminal, options: RollbackOptions, cluster: string): Promise<number> =>
  breakGlass(terminal, options, async (glass) => {
    const { runs, actor, say, confirm } = glass;
    const view = await (options.fromNodes ? runs.recover(cluster, actor) : runOf(runs, cluster));
    const click = { runId: view.id, token: view.token, actor };
    const routes = await runs.routes(click, options.confirmOff);
    say(
      `Routes back from run ${view.id} (${view.cluster}, ${view.from} → ${view.to}):`,
      ...routes.flatMap(describeRoute),
      "",
    );
    const { route, receipt } = choose(routes, options.route);
    const typedName = route === "restore" ? await nameFor(terminal, options) : undefined;
    await confirm(`Roll back by the route ${route}?`);
    await runs.rollBack(click, { route, receipt, typedName, confirmedOff: options.confirmOff });
    return follow(glass, view, ["rolled-back"]);
  });
