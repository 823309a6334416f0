import { type ConfigProblem, describeProblem, invalidConfig } from "../errors/config.js";
import type { KeyPath } from "./data.js";
import { type Layer, problemAt, winningLayer } from "./layer.js";

/** Reports at the place where a key was written, whichever layer that is. */
export interface Reporter {
  error(path: KeyPath, message: string): void;
  warn(path: KeyPath, message: string): void;
}

/** Collects every error and warning of one load, so that the user can fix them all at once. */
export class Findings {
  readonly #errors = new Map<string, ConfigProblem>();
  readonly #warnings = new Map<string, ConfigProblem>();
  /** Counts repeats too, so that a step can tell whether it found anything. */
  errorsSeen = 0;

  get warnings(): ConfigProblem[] {
    return [...this.#warnings.values()];
  }

  add(...errors: ConfigProblem[]): void {
    this.errorsSeen += errors.length;
    for (const error of errors) this.#errors.set(describeProblem(error), error);
  }

  /** `own` is the layer to blame for a key that is missing from all of them. */
  about(own: Layer, layers = [own]): Reporter {
    const locate = (path: KeyPath, message: string) => {
      const inOwn = path.length > 1 ? winningLayer([own], path.slice(0, -1)) : own;
      const layer = (path.length > 0 && winningLayer(layers, path)) || inOwn || winningLayer(layers, path.slice(0, -1));
      return problemAt(layer ?? own, path, message);
    };
    return {
      error: (path, message) => this.add(locate(path, message)),
      warn: (path, message) => {
        const warning = locate(path, message);
        this.#warnings.set(describeProblem(warning), warning);
      },
    };
  }

  throwErrors(configPath?: string): void {
    if (this.#errors.size > 0) throw invalidConfig([...this.#errors.values()], configPath);
  }
}
