import type { ClusterSettings } from "../config/cluster.js";
import type { LoadedFleet } from "../config/types.js";
import { ClusterError } from "../errors/cluster.js";

export function requireCluster({ config }: LoadedFleet): ClusterSettings {
  if (config.fleet.cluster) return config.fleet.cluster;
  throw new ClusterError(`${config.configPath} has no \`cluster\`, so a worker has nothing to connect to.`);
}

export function clusterNameOf({ name = "default" }: ClusterSettings): string {
  return name;
}
