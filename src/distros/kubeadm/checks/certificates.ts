import { X509Certificate } from "node:crypto";
import type { Check } from "../../../checks/check.ts";
import { finding } from "../../../checks/finding.ts";
import { HOUR } from "../../../runtime/clock.ts";
import { readEach } from "../../rollout/subject.ts";
import { certificates as read } from "../node/condition.ts";
import type { Subject } from "./subject.ts";

const DAY = 24 * HOUR;

/** A certificate with more than this left would be shortened by a renewal. */
export const LONG_LIVED = 400 * DAY;

/** Whether kubeadm renews the certificate at this path, unless it is a CA's. */
export const isManaged = (path: string): boolean =>
  path.startsWith("/etc/kubernetes/pki/") && /apiserver|front-proxy-client|etcd\//.test(path);

export const certificates: Check<Subject> = {
  about: "certificates",
  finds: {
    "certificate-expired":
      "A certificate has expired (a blocker), or one that the run does not renew will within 30 days.",
    "certificate-lifetime-shortened": "kubeadm's renewal would give a long-lived certificate one year.",
  },
  async run({ facts, hops, reached, clock }) {
    const { answers, gaps } = await readEach(this.about, reached, async ({ host, node }) =>
      (await host.read(read)).map(({ path, pem }) => {
        const { ca, validTo } = new X509Certificate(pem);
        const name = `${path.replace(/^\/etc\/kubernetes\/pki\//, "").replace(/^\/.*\//, "")} on ${node.name}`;
        const isRenewed = hops.length > 0 && !node.keepsCertificates && !ca && isManaged(path);
        const until = new Date(validTo);
        return {
          name,
          text: `${name} (${until.toISOString().slice(0, 10)})`,
          left: until.getTime() - clock.now(),
          isRenewed,
          rotates: path.endsWith(".pem"),
        };
      }),
    );
    const all = answers.flatMap(({ answer }) => answer);
    const longLived = all.filter(
      ({ isRenewed, left }) =>
        isRenewed && left > LONG_LIVED && !facts.configuration.includes("certificateValidityPeriod"),
    );
    return [
      ...finding(
        "certificate-expired",
        "judgement",
        all.filter(({ left }) => left < 0),
        (names) => ({
          summary: `Expired, so that what uses it may not come back from a restart: ${names}.`,
          fix: "Renew with `kubeadm certs renew` and restart the static pods. A CA has to be rotated by hand.",
        }),
      ),
      ...finding(
        "certificate-expired",
        "warning",
        all.filter(({ left, isRenewed, rotates }) => left >= 0 && left < 30 * DAY && !isRenewed && !rotates),
        (names) => ({
          summary: `Expiring within 30 days, and not renewed by this run: ${names}.`,
          fix: "Renew it, or plan the CA's rotation.",
        }),
      ),
      ...finding("certificate-lifetime-shortened", "judgement", longLived, (names) => ({
        summary: `kubeadm renews certificates as it upgrades, for one year, which would shorten ${names}.`,
        fix: "From 1.31, set certificateValidityPeriod in the kubeadm-config ConfigMap. Or accept it, and upgrade or renew within the year.",
      })),
      ...gaps,
    ];
  },
};
