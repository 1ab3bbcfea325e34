export interface Workload {
  /** `Deployment default/web` */
  key: string;
  namespace: string;
  name: string;
  desired: number;
  ready: number;
  /** Its controller has seen the present spec, and every pod is made from it. */
  rolledOut: boolean;
  /** Of its first container. */
  image: string;
  /** The tool that claims it, such as Helm. */
  managedBy?: string;
  annotations: Record<string, string>;
}

export const shortfall = ({ desired, ready }: Workload): number => Math.max(0, desired - ready);
