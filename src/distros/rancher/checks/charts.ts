import type { Check } from "../../../checks/check.ts";
import { finding } from "../../../checks/finding.ts";
import { isOlder, minorOf, upstreamOf } from "../../../facts/version.ts";
import { chartValue } from "../../../kube/helm-charts.ts";
import { evictsChartJobs } from "../plan.ts";
import type { Subject } from "./subject.ts";

const NGINX = "rke2-ingress-nginx";

/** The first releases whose chart renders the default backend again, with the image that upstream's QA could not pull. */
const MENDED: Record<number, string> = { 29: "v1.29.14", 30: "v1.30.10", 31: "v1.31.6" };

const hasMendedChart = (version: string): boolean =>
  !isOlder(upstreamOf(version), MENDED[minorOf(version)] ?? "v1.32.2");

async function usesStockBackend({ api, basis }: Subject): Promise<boolean> {
  if (!hasMendedChart(basis.to) || hasMendedChart(basis.from)) return false;
  const [enabled, image] = await Promise.all(
    ["enabled", "image.repository"].map((key) => chartValue(api, NGINX, `defaultBackend.${key}`)),
  );
  return String(enabled) === "true" && !image;
}

export const charts: Check<Subject> = {
  about: "the bundled charts",
  finds: {
    "helm-chart-failing": "A HelmChart's Job was stuck before the run, so no gate waits for it.",
    "default-backend-image":
      "ingress-nginx's default backend is enabled with the chart's own image, which may not pull.",
    "chart-jobs-evicted": "A drain may evict a Job of kube-system with its scratch files. A note.",
  },
  async run(subject) {
    const { basis, hops } = subject;
    if (!hops.length) return [];
    return [
      ...finding(
        "helm-chart-failing",
        "warning",
        basis.charts.filter(({ broken }) => broken).map(({ name }) => name),
        (names) => ({
          summary: `The Job that installs ${names} is stuck, so the run cannot tell whether the upgrade breaks that chart.`,
          fix: "Read the log of its helm-install pod in kube-system, and mend it first.",
        }),
      ),
      ...finding("default-backend-image", "warning", (await usesStockBackend(subject)) ? [NGINX] : [], () => ({
        summary: `The default backend of ${NGINX} uses the chart's own image, which gave ErrImagePull in upstream's tests of the new chart.`,
        fix: "Set defaultBackend.image in the chart's HelmChartConfig. See https://github.com/rancher/rke2/issues/7652",
      })),
      ...finding("chart-jobs-evicted", "note", evictsChartJobs(basis) ? ["Jobs"] : [], () => ({
        summary:
          "The bundled charts are installed again by Jobs in kube-system. A drain may evict a Job there with its emptyDir, and it then starts over.",
        fix: "Let any Job of your own in kube-system finish first.",
      })),
    ];
  },
};
