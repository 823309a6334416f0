import { readFileSync } from "node:fs";
import { credsAuthenticator, type NodeConnectionOptions } from "@nats-io/transport-node";
import type { ClusterSettings } from "../../config/cluster.js";
import { resolvePath } from "../../config/environment.js";
import type { Environment } from "../../config/home.js";
import { clusterSecretVariable } from "../../config/tokens.js";
import { toError } from "../../errors/base.js";
import { ClusterError } from "../../errors/cluster.js";

/** One for each address. Files are read now, so that a connection made later gets a renewed certificate. */
export function connectionOptions(
  settings: ClusterSettings,
  configDir: string,
  env: Environment,
): NodeConnectionOptions[] {
  const read = (key: string, path: string | undefined) => {
    try {
      return path === undefined ? undefined : readFileSync(resolvePath(configDir, path, env), "utf8");
    } catch (error) {
      throw new ClusterError(`cluster.${key} cannot be read: ${toError(error).message}`);
    }
  };
  const variable = clusterSecretVariable(settings);
  const secret = variable && env[variable]?.trim();
  if (variable && !secret) throw new ClusterError(`${variable} is not set, and the cluster's login needs it`);
  const credentials = read("credentials_file", settings.credentials_file);
  const { ca_file, cert_file, key_file } = settings.tls ?? {};
  const files = {
    ca: read("tls.ca_file", ca_file),
    cert: read("tls.cert_file", cert_file),
    key: read("tls.key_file", key_file),
  };
  const login = credentials
    ? { authenticator: credsAuthenticator(Buffer.from(credentials)) }
    : settings.user
      ? { user: settings.user, pass: secret }
      : { token: secret };
  return [settings.url].flat().map((address) => {
    const { host, hostname, protocol } = new URL(address);
    // Without `host`, Node would check the certificate of an IP address against "localhost".
    const tls = { ...files, host: hostname.replace(/^\[|\]$/g, "") };
    return {
      ...login,
      servers: host,
      ...((protocol === "tls:" || settings.tls) && { tls }),
      name: "herdbook",
      // The link reconnects, since a server that has restarted has none of its streams.
      reconnect: false,
      // Credentials go only to the servers that the config names.
      ignoreClusterUpdates: true,
      timeout: 5000,
      pingInterval: 5000,
    };
  });
}
