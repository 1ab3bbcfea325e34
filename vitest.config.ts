import { defineConfig } from "vitest/config";

const minute = { testTimeout: 60_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "quick",
          include: ["test/**/*.test.ts"],
          exclude: ["test/{lab,page,package}/**"],
          ...minute,
        },
      },
      {
        test: {
          name: "postgres",
          include: ["test/{store,runs}/*.test.ts"],
          exclude: ["test/store/embedded.test.ts"],
          globalSetup: "test/postgres-setup.ts",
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
