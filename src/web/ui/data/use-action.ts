import { useState } from "preact/hooks";
import { useScene } from "./scene.js";

/** Runs one action at a time, and keeps the reason if it is refused. */
export function useAction() {
  const { refresh } = useScene();
  const [{ isBusy, fault }, setState] = useState<{ isBusy?: boolean; fault?: string }>({});
  const run = async (work: () => Promise<unknown>) => {
    if (isBusy) return;
    setState({ isBusy: true });
    await work().then(
      () => setState({}),
      (error: Error) => setState({ fault: error.message }),
    );
    refresh();
  };
  return { isBusy, fault, run, forget: () => setState({ isBusy }) };
}
