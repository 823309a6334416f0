import type { Actions } from "../../actions.js";
import type { Query } from "../../query.js";

/** The token stays in the URL, so that a reload or a bookmark works. */
const TOKEN = new URLSearchParams(location.search).get("token") ?? "";

/** An error response from the server, as opposed to a network failure. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function searchOf(query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

export const urlOf = (path: string, query: Query = {}) => `${path}${searchOf({ ...query, token: TOKEN })}`;

export async function request<Result>(url: string, init?: RequestInit): Promise<Result> {
  const response = await fetch(url, init).catch(() => {
    throw new Error("The dashboard's server does not answer. Is herdbook still running?");
  });
  if (response.ok) return response.json();
  const body = await response.json().catch(() => undefined);
  throw new Refusal(response.status, body?.error?.message ?? `The server answered ${response.status}.`);
}

export function act<Name extends keyof Actions>(name: Name, body: object): Promise<Actions[Name]> {
  const headers = { "content-type": "application/json" };
  return request(urlOf(`api/${name}`), { method: "POST", headers, body: JSON.stringify(body) });
}
