import { writeFileSync } from "node:fs";
import { causesPage } from "../src/diagnosis/page.ts";

writeFileSync(new URL("../docs/causes.md", import.meta.url), causesPage());
