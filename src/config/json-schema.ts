import * as z from "zod/mini";
import { agentSchema } from "./agent-schema.js";
import { type Data, isData } from "./data.js";
import { agentReference, fleetReference, fleetSchema } from "./fleet-schema.js";
import { OLDER_SPELLINGS } from "./spellings.js";

const VARIABLE = { type: "string", pattern: "\\$\\{\\w+.*\\}" };
const EMPTY = { type: "null" };

/** JSON Schema for an editor: the loader's own schemas, widened to the spellings that it reads. */
export function jsonSchemaOf(kind: "fleet" | "agent"): Data {
  const agent = generate(agentSchema);
  const root = kind === "agent" ? agent : generate(fleetSchema);
  if (kind === "fleet") {
    const { required: _, ...overrides } = agent;
    const reference = generate(agentReference);
    Object.assign(reference.properties as Data, { overrides });
    Object.assign(root.properties as Data, {
      agents: { type: ["array", "null"], items: { anyOf: [reference, agent] } },
      fleets: { type: ["array", "null"], items: generate(fleetReference) },
    });
  }
  const title = kind === "agent" ? "A herdbook agent" : "A herdbook fleet";
  return { $schema: "http://json-schema.org/draft-07/schema#", title, ...root, patternProperties: { "^x-": {} } };
}

function generate(schema: z.ZodMiniType): Data {
  const { $schema: _, ...generated } = z.toJSONSchema(schema, { target: "draft-7", io: "output" });
  return widen(generated);
}

function widen(schema: Data): Data {
  const { type, properties, items, additionalProperties, anyOf } = schema;
  if (type === "string" && !schema.enum) return { type: ["string", "number", "boolean"] };
  if (type === "string" || type === "integer" || type === "boolean") return { anyOf: [schema, VARIABLE] };
  const widened = { ...schema };
  if (Array.isArray(anyOf)) widened.anyOf = anyOf.map(widen);
  if (isData(items)) widened.items = widen(items);
  if (isData(additionalProperties)) widened.additionalProperties = widen(additionalProperties);
  if (isData(properties)) widened.properties = widenProperties(properties as Record<string, Data>);
  return widened;
}

function widenProperties(properties: Record<string, Data>): Data {
  const entries = Object.entries(properties).flatMap(([key, original]) => {
    const schema = widen(original);
    const forms = [schema, ...(key === "schedules" ? [asNamedList(schema)] : [])];
    const isBlock = schema.type === "object" || schema.type === "array";
    const spellings = [key, OLDER_SPELLINGS.get(key) ?? key];
    return spellings.map((spelling) => [spelling, isBlock ? { anyOf: [...forms, EMPTY] } : schema]);
  });
  return Object.fromEntries(entries);
}

function asNamedList({ additionalProperties: entry }: Data): Data {
  const { properties } = entry as { properties: Data };
  return {
    type: "array",
    items: { ...(entry as Data), properties: { name: { type: "string" }, ...properties }, required: ["name"] },
  };
}
