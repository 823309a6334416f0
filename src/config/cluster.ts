import * as z from "zod/mini";
import { parseDuration } from "./duration.js";
import type { Reporter } from "./findings.js";
import { block, duration, listOf, name, nonEmptyText, optionals, textWhere, variableName } from "./values.js";

const url = textWhere(
  (value) => /^(?:nats|tls):\/\/[^/@]+\/?$/.test(value) && URL.canParse(value),
  "expected an address such as nats://127.0.0.1:4222 or tls://nats.example.com, with no password in it",
);

export const cluster = block({
  url: z.union(
    [url, listOf(url).check(z.minLength(1, "expected at least one address"))],
    "expected an address, or a list of them",
  ),
  ...optionals({
    name,
    credentials_file: nonEmptyText,
    token_env: variableName,
    user: nonEmptyText,
    password_env: variableName,
    tls: block(optionals({ ca_file: nonEmptyText, cert_file: nonEmptyText, key_file: nonEmptyText })),
    unreachable_after: duration,
  }),
});

export type ClusterSettings = z.output<typeof cluster>;

export function checkCluster(settings: ClusterSettings, report: Reporter): void {
  const { credentials_file, token_env, user, password_env, tls, unreachable_after } = settings;
  const logins = [credentials_file, token_env, user].filter(Boolean).length;
  if (logins > 1) report.error(["cluster"], "expected only one of credentials_file, token_env and user");
  if (!user !== !password_env) report.error(["cluster"], "expected user and password_env together");
  if (!tls?.cert_file !== !tls?.key_file) report.error(["cluster", "tls"], "expected cert_file and key_file together");
  if ((parseDuration(unreachable_after ?? "2s") ?? 0) < 2000)
    report.error(["cluster", "unreachable_after"], "expected 2s or more");
  for (const address of [settings.url].flat()) {
    const { hostname, protocol } = new URL(address);
    if (
      /^(?:localhost|\[::1\])$/i.test(hostname) ||
      (hostname.startsWith("127.") && z.ipv4().safeParse(hostname).success)
    )
      continue;
    const missing = [
      ...(protocol === "tls:" || tls ? [] : ["TLS (a tls:// address)"]),
      ...(logins > 0 || tls?.cert_file ? [] : ["credentials (credentials_file, token_env, user or tls.cert_file)"]),
    ];
    if (missing.length > 0)
      report.error(
        ["cluster", "url"],
        `${hostname} is not on loopback, and whoever can reach it can run agents. It needs ${missing.join(" and ")}`,
      );
  }
}
