import type { Scene as AnyScene } from "../../rollout/scene.ts";
import type { Basis } from "../basis.ts";
import type { Remains } from "../node/remains.ts";

export type Scene = AnyScene<Basis, Remains>;
