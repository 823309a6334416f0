import type * as z from "zod/mini";
import type { ReadContext, WriteContext } from "./context.js";

export type Fields = typeof import("./fields.js");
type InputOf<Shape extends z.core.$ZodShape> = z.output<z.ZodMiniObject<Shape, z.core.$strict>>;

interface Definition<Context, Shape extends z.core.$ZodShape, Result> {
  /** Helps a person or a model to choose among the operations. */
  description: string;
  /** A function, so that zod is loaded only when it is needed. It only checks: defaults belong in `run`. */
  input(fields: Fields): Shape;
  /** The result is plain data. */
  run(context: Context, input: InputOf<Shape>): Promise<Result>;
}

export interface Operation<Context, Input, Result> {
  description: string;
  readOnly: boolean;
  inputSchema(): Promise<z.ZodMiniType>;
  /** Checks the input, and runs. */
  call(context: Context, input: Input): Promise<Result>;
}

export interface ReadOperation<Input, Result> extends Operation<ReadContext, Input, Result> {
  /** Loads no zod. For input that is known to be good, such as options that the CLI has checked. */
  callUnchecked(context: ReadContext, input: Input): Promise<Result>;
}

/** An operation that commits nothing, and so also works on a past moment or a fixture. */
export function readOperation<Shape extends z.core.$ZodShape, Result>(
  definition: Definition<ReadContext, Shape, Result>,
): ReadOperation<InputOf<Shape>, Result> {
  return { ...checked(definition), readOnly: true, callUnchecked: definition.run };
}

/**
 * An operation that may commit. It first takes over the jobs of dead watchers, so that it decides on the real state:
 * a job that ended unwatched no longer holds its slot. `adoptsOrphans: false` is for one that must pick that moment.
 */
export function writeOperation<Shape extends z.core.$ZodShape, Result>(
  definition: Definition<WriteContext, Shape, Result> & { adoptsOrphans?: false },
): Operation<WriteContext, InputOf<Shape>, Result> {
  const run: typeof definition.run = async (context, input) => {
    if (definition.adoptsOrphans !== false) await context.watcher.adoptOrphans();
    return definition.run(context, input);
  };
  return { ...checked({ ...definition, run }), readOnly: false };
}

function checked<Context, Shape extends z.core.$ZodShape, Result>(definition: Definition<Context, Shape, Result>) {
  let loaded: Promise<{ fields: Fields; schema: z.ZodMiniType }> | undefined;
  const load = () =>
    (loaded ??= import("./fields.js").then((fields) => ({ fields, schema: fields.object(definition.input(fields)) })));
  return {
    description: definition.description,
    inputSchema: async () => (await load()).schema,
    async call(context: Context, input: InputOf<Shape>): Promise<Result> {
      const { fields, schema } = await load();
      fields.check(schema, input);
      return definition.run(context, input);
    },
  };
}
