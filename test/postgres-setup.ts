import { startPostgres } from "./postgres-server.ts";

/** Vitest's global set-up for the `postgres` project. Its workers inherit the environment. */
export default async function setUp() {
  const server = await startPostgres();
  process.env.TEST_DATABASE_URL = server.url;
  return server.stop;
}
