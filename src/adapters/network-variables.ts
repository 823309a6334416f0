import { resolve } from "node:path";
import type { Environment } from "../config/home.js";

const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"].flatMap((name) => [
  name,
  name.toLowerCase(),
]);
const SWITCH_VARIABLES = ["NODE_USE_ENV_PROXY", "NODE_USE_SYSTEM_CA"];
export const CERTIFICATE_VARIABLES = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"];

/** The variables that say how to reach the network, to herdbook or to an agent, in a form that works from any folder. */
export function networkVariablesOf(env: Environment): Record<string, string> {
  const names = [...PROXY_VARIABLES, ...SWITCH_VARIABLES, ...CERTIFICATE_VARIABLES];
  return Object.fromEntries(
    names.flatMap((name) => {
      const value = env[name];
      return value ? [[name, CERTIFICATE_VARIABLES.includes(name) ? resolve(value) : value]] : [];
    }),
  );
}

/** A proxy's address can have a user and a password before its host. */
export const holdsProxyLogin = ([name, value]: [string, string]) =>
  PROXY_VARIABLES.includes(name) && value.includes("@");
