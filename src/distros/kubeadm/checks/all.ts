import type { Check } from "../../../checks/check.ts";
import { access, readiness } from "../../rollout/checks.ts";
import { certificates } from "./certificates.ts";
import { etcd } from "./etcd.ts";
import { machines, space } from "./machines.ts";
import { manifests } from "./manifests.ts";
import { setUp } from "./set-up.ts";
import { addons, kubeletSettings } from "./settings.ts";
import { shape } from "./shape.ts";
import { images, repositories } from "./sources.ts";
import type { Subject } from "./subject.ts";

export const KUBEADM_CHECKS: Check<Subject>[] = [
  access,
  setUp,
  readiness,
  shape,
  etcd,
  certificates,
  manifests,
  addons,
  kubeletSettings,
  space,
  machines,
  images,
  repositories,
];
