import { readFileSync } from "node:fs";
import { getCACertificates } from "node:tls";
import { EnvHttpProxyAgent, type RequestInit, fetch as undiciFetch } from "undici";
import { systemCode } from "../errors/base.js";
import { ServiceError } from "../errors/work.js";

/** A variable's value, with its name for messages. The value may hold a password, and is never shown. */
interface Setting {
  name: string;
  value: string;
}

export interface Route {
  proxy?: Setting;
  /** The hosts that are reached without the proxy. */
  noProxy?: Setting;
  /** A file of certificates to trust besides Node's own. */
  certificates?: Setting;
}

/**
 * Node's own `fetch` takes a proxy and certificates only for the whole process. These come from one fleet's `.env`,
 * and must not affect the rest of a program that uses the library.
 */
export async function fetchBy(route: Route, url: URL, init: object | undefined): Promise<Response> {
  const proxy = route.proxy && proxyUrlOf(route.proxy);
  const tls = route.certificates && { ca: [...getCACertificates(), certificatesIn(route.certificates)] };
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: proxy?.href ?? "",
    httpsProxy: "",
    noProxy: route.noProxy?.value ?? "",
    // Proxies commonly open tunnels only to port 443, so plain HTTP is sent to them as an ordinary request.
    proxyTunnel: false,
    connect: tls,
    proxyTls: tls,
  });
  try {
    return (await undiciFetch(url, { ...(init as RequestInit), dispatcher })) as unknown as Response;
  } catch (error) {
    throw (proxy && proxyFault(error, proxy, `the proxy in ${route.proxy?.name}`)) ?? error;
  }
}

function proxyUrlOf({ name, value }: Setting): URL {
  const url = URL.parse(value.includes("://") ? value : `http://${value}`);
  if (url && ["http:", "https:"].includes(url.protocol)) return url;
  throw new ServiceError(`${name} is not the address of an HTTP proxy, such as http://proxy.example:3128`);
}

function certificatesIn({ name, value }: Setting): string {
  try {
    return readFileSync(value, "utf8");
  } catch (error) {
    throw new ServiceError(`the file in ${name} cannot be read (${systemCode(error)})`);
  }
}

/** In each of these cases nothing has reached the service, so asking again is safe. */
function proxyFault(error: unknown, proxy: URL, subject: string): ServiceError | undefined {
  let cause = error instanceof Error ? error : undefined;
  while (cause?.cause instanceof Error) cause = cause.cause;
  const status = Number(/^Proxy .*\((\d{3})\)/.exec(cause?.message ?? "")?.[1]);
  if (status === 407) return new ServiceError(`${subject} wants another user and password (407)`);
  if (status) return new ServiceError(`${subject} answered ${status}`, status >= 500 ? 0 : undefined);
  // A host with several addresses gives an error for each.
  const { code, hostname, port } = (cause instanceof AggregateError ? cause.errors[0] : cause) ?? {};
  const isProxy = hostname === proxy.hostname || (code === "ECONNREFUSED" && String(port) === proxy.port);
  return isProxy ? new ServiceError(`${subject} does not answer (${code})`, 0) : undefined;
}
