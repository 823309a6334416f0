import type { ManagerCommand } from "./commands.js";
import { launchdLabel, type Service } from "./units.js";

/** "Input/output error" and "Operation already in progress": the label's last job may still be on its way out. */
const STILL_UNLOADING = [5, 37];

const domain = () => `gui/${process.getuid?.()}`;

export function bootOut(service: Pick<Service, "name">): ManagerCommand {
  return { argv: ["launchctl", "bootout", `${domain()}/${launchdLabel(service)}`], mayFail: true };
}

/** `bootout` returns before the job has gone, and until then `bootstrap` fails. */
export function reload(service: Pick<Service, "name">, file: string): ManagerCommand[] {
  return [bootOut(service), { argv: ["launchctl", "bootstrap", domain(), file], retryOn: STILL_UNLOADING }];
}
