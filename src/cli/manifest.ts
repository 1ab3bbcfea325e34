import { readFile } from "node:fs/promises";
import { parse } from "yaml";
import { z } from "zod";

const manifestSchema = z.object({ oauth_config: z.object({ scopes: z.object({ bot: z.array(z.string()) }) }) });

export const slackManifest = (): Promise<string> =>
  readFile(new URL("../../deploy/slack-manifest.yaml", import.meta.url), "utf8");

export const neededScopes = async (): Promise<string[]> =>
  manifestSchema.parse(parse(await slackManifest())).oauth_config.scopes.bot;
