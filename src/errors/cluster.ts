import { FleetManagerError } from "./base.js";

export class NoCoordinatorError extends FleetManagerError {
  constructor(agentName: string) {
    super(`"${agentName}" runs on workers, which only a running fleet can reach. Start it first: herdbook start`, {
      code: "NO_COORDINATOR",
    });
  }
}

export class ClusterError extends FleetManagerError {
  constructor(message: string) {
    super(message, { code: "CLUSTER_ERROR" });
  }
}
