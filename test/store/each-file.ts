// Test files share their modules, so a hook in one of those would run for the first file only. This runs for each.
import { afterAll } from "vitest";
import { closeDatabases } from "./test-database.ts";

afterAll(closeDatabases);
