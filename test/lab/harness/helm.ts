import { join } from "node:path";
import { cached } from "./cache.ts";
import { CACHE } from "./layout.ts";
import { installFromConda } from "./releases.ts";

const PACKAGE = "kubernetes-helm";

export const HELM = join(CACHE, "helm/bin/helm");

export const fetchHelm = (): Promise<string> =>
  cached("helm", [PACKAGE], () => installFromConda(join(CACHE, "helm"), [PACKAGE]));
