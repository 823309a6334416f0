import { runningBuild } from "../../adapters/program/running-build.js";
import type { InjectedMcpServerDef } from "../chat-types.js";

export type Sdk = typeof import("@anthropic-ai/claude-agent-sdk");

/** The model is shown each tool's schema as it was given, and the handler gets every argument that the model sent. */
export async function injectedServer(sdk: Sdk, { name, version, tools }: InjectedMcpServerDef) {
  const z = await runningBuild().importPackage<typeof import("zod")>("zod");
  const server = sdk.createSdkMcpServer({ name, version });
  for (const tool of tools) {
    // The SDK takes only zod schemas, and converting the JSON Schema would lose what zod cannot express.
    const required = Array.isArray(tool.inputSchema.required) ? tool.inputSchema.required.map(String) : [];
    const present = z.unknown().refine((value) => value !== undefined, "is required");
    const inputSchema = z
      .looseObject(Object.fromEntries(required.map((key) => [key, present])))
      .meta({ ...tool.inputSchema, type: "object" });
    const handler = (input: Record<string, unknown>) => tool.handler(input);
    server.instance.registerTool(tool.name, { description: tool.description, inputSchema } as never, handler as never);
  }
  return server;
}
