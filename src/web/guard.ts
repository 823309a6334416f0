import { isIP } from "node:net";
import { hostname } from "node:os";
import type { MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { hostInUrl, isSameSecret } from "../adapters/web-server.js";

const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];

export const isLoopback = (host: string) => LOOPBACK_NAMES.includes(hostInUrl(host));

export const protectiveHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'"],
    imgSrc: ["'self'"],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
    requireTrustedTypesFor: ["'script'"],
  },
  xFrameOptions: "DENY",
  strictTransportSecurity: false,
});

/** The token is not kept in a cookie, since a browser would send that to every other port of this machine. */
export function guard(host: string, token: string): MiddlewareHandler {
  const names = [...LOOPBACK_NAMES, hostInUrl(host), ...(isLoopback(host) ? [] : [hostname().toLowerCase()])];
  // DNS rebinding needs a host name that the attacker controls, so an IP address is safe to accept.
  const isOwn = (name: string) => names.includes(name) || (!isLoopback(host) && isIP(name.replace(/^\[|\]$/g, "")) > 0);
  return async (context, next) => {
    const { req } = context;
    const refuse = (status: 401 | 403, code: string, message: string) =>
      req.path === "/" ? context.text(`${message}\n`, status) : context.json({ error: { code, message } }, status);
    context.header("cache-control", "no-store");
    const [authority = "", origin] = [req.header("host")?.toLowerCase(), req.header("origin")];
    if (!isOwn(authority.replace(/:\d+$/, "")))
      return refuse(403, "FOREIGN_HOST", "The dashboard is not served under that host name.");
    if (origin !== undefined && origin.replace(/^https?:\/\//, "") !== authority) {
      return refuse(403, "FOREIGN_ORIGIN", "The dashboard answers no other site's requests.");
    }
    const given = req.header("authorization")?.replace(/^Bearer /i, "") ?? req.query("token") ?? "";
    if (req.path === "/healthz" || isSameSecret(given, token)) return next();
    return refuse(
      401,
      "NO_TOKEN",
      "Open the URL that herdbook printed when it started. It has the token, which is new each time.",
    );
  };
}
