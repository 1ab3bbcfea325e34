import { writeFileSync } from "node:fs";
import { causesPage } from "../src/diagnosis/page.ts";
import { checksPage } from "./checks-page.ts";

writeFileSync(new URL("../docs/causes.md", import.meta.url), causesPage());
writeFileSync(new URL("../docs/checks.md", import.meta.url), checksPage());
