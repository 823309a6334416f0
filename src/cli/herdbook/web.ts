import { randomBytes } from "node:crypto";
import { hostInUrl } from "../../adapters/web-server.js";
import { findConfig } from "../../config/discover.js";
import { dotenvPathOf, readDotenv } from "../../config/environment.js";
import type { Environment } from "../../config/home.js";
import { readTextFile } from "../../config/text-file.js";
import { WEB_TOKEN_VARIABLE } from "../../config/tokens.js";
import { InvalidArgumentError } from "../../errors/base.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { configOnDisk } from "../../state/running-config.js";
import type { Backend } from "../../web/backend.js";
import { isLoopback } from "../../web/guard.js";
import { serveDashboard } from "../../web/server.js";
import { oneLine, print, printJson } from "../shared/terminal.js";
import { world } from "../shared/world.js";
import { configInUse, configPathOf, warn } from "./support/open.js";
import type { AuditOptions } from "./support/open-ledgers.js";
import { openLedgers } from "./support/open-ledgers.js";
import { currentOutline } from "./support/outline.js";
import { withFleet } from "./support/with-fleet.js";
import { withWriteContext } from "./support/write-context.js";

interface WebOptions extends AuditOptions {
  port?: number;
  host?: string;
  /** Set when `herdbook start` spawned this process, which then exits with its parent. */
  attached?: boolean;
}

const SHORTEST_TOKEN = 16;

export async function web(options: WebOptions): Promise<void> {
  const { env, fixture } = world;
  const ledgers = await openLedgers(options, "web");
  // An invalid config is only a warning, since that is when someone may need the dashboard.
  const store = fixture ? undefined : ledgers.fleet;
  const loaded = store && (await configInUse(options, store).catch((error: Error) => warn(error.message)));
  // Any error in .env itself was reported by the warning above.
  const dotenv = loaded?.dotenv ?? (store && (await dotenvAlone(options, store).catch(() => undefined)));
  const settings = loaded?.config.fleet.web;
  const host = options.host ?? settings?.host ?? "localhost";
  const chosenToken = env[WEB_TOKEN_VARIABLE] || dotenv?.[WEB_TOKEN_VARIABLE];
  if (chosenToken && chosenToken.length < SHORTEST_TOKEN) {
    throw new InvalidArgumentError(`${WEB_TOKEN_VARIABLE} must have at least ${SHORTEST_TOKEN} characters.`);
  }
  const token = chosenToken || randomBytes(24).toString("base64url");

  const backend: Backend = {
    present: {
      ...ledgers,
      env,
      onDisk: store && configOnDisk(store, env),
      sightings: fixture?.sightings,
      outlineOf: (store) => currentOutline(options, store, { isQuiet: true }),
    },
    fixture,
    write: (work) => withWriteContext(options, "web", work, { creates: true }),
    readFleet: (work) => withFleet(options, "web", work),
  };
  const { port } = await serveDashboard(backend, { host, port: options.port ?? settings?.port ?? 3232, token });
  const name = ["0.0.0.0", "::"].includes(host) ? "localhost" : hostInUrl(host);
  const url = `http://${name}:${port}/?token=${chosenToken ? `$${WEB_TOKEN_VARIABLE}` : token}`;
  if (!isLoopback(host))
    warn(`The dashboard is open to other machines on ${host}, and plain HTTP shows its token to the network.`);
  if (options.json) printJson({ url });
  else print(oneLine(`Dashboard: ${url}`));

  const quit = () => process.exit(0);
  process.on("SIGINT", quit).on("SIGTERM", quit);
  if (options.attached) {
    process.on("SIGHUP", () => {});
    process.stdin.on("end", quit).resume();
  }
}

async function dotenvAlone(options: WebOptions, store: FleetStore): Promise<Environment> {
  const file = dotenvPathOf(findConfig(configPathOf(options, store)));
  return readDotenv(file, readTextFile(file));
}
