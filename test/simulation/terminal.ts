import { COMMANDS } from "./commands.js";

/** Runs each command as a process of its own. */
export class Terminal {
  constructor(
    private readonly machine,
    /** `warn` and `oracle`, for every command. */
    private readonly listeners,
  ) {}

  run(name, options = {}) {
    const { machine, listeners } = this;
    const process = machine.launch(name, async (host, self) => {
      await COMMANDS[name](host, self, options);
      machine.tally.add(`command done: ${name}`);
    });
    const warn = (error) => process.isAlive && listeners.warn(error);
    const post = (delivery) => machine.network.post(process, delivery);
    machine.log(`runs ${name} as ${process.pid} ${JSON.stringify(options)}`);
    return Object.assign(process, listeners, { options, warn, post });
  }

  /** Unless it is running already, for the same worker if it is for one. */
  ensure(name, options = {}) {
    const isSame = (process) => process.name === name && process.options.worker === options.worker;
    return this.machine.processes.living.values().find(isSame) ?? this.run(name, options);
  }
}
