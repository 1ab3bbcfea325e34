import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const minute = { testTimeout: 60_000, hookTimeout: 60_000 };
const setupFiles = "test/store/each-file.ts";

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "quick",
          include: ["test/**/*.test.ts"],
          exclude: ["test/{lab,page,package}/**"],
          setupFiles,
          // Importing the source and compiling PGlite anew for every file would cost more than most files' tests.
          isolate: false,
          // The default leaves one core idle, which is half of a small machine.
          maxWorkers: Math.min(availableParallelism(), 4),
          // Vitest wants projects with different numbers of workers in different groups.
          sequence: { groupOrder: 1 },
          ...minute,
        },
      },
      {
        test: {
          name: "postgres",
          include: ["test/{store,runs}/*.test.ts"],
          exclude: ["test/store/embedded.test.ts"],
          globalSetup: "test/postgres-setup.ts",
          setupFiles,
          ...minute,
        },
      },
      { test: { name: "page", include: ["test/page/*.test.ts"], testTimeout: 180_000, hookTimeout: 60_000 } },
      { test: { name: "package", include: ["test/package/*.test.ts"], testTimeout: 420_000, hookTimeout: 60_000 } },
      {
        test: {
          name: "lab",
          include: ["test/lab/*.test.ts"],
          fileParallelism: false,
          testTimeout: 1_800_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
