import { LLMock } from "@copilotkit/aimock";
import { FakeHerdr } from "./fake-herdr.js";

// For the benchmark, which blocks while it times a command: a model, and a Herdr for each environment given as JSON.
const herdrs = await Promise.all(process.argv.slice(2).map((env) => new FakeHerdr(JSON.parse(env)).listen()));
const model = new LLMock({ port: 0, host: "127.0.0.1" });
model.on({ userMessage: "" }, { content: "Done." });
await model.start();
process.once("SIGTERM", () => Promise.all([model.stop(), ...herdrs.map((herdr) => herdr.close())]));
console.log(`The model is at ${model.url}`);
