import { useId, useRef } from "preact/hooks";
import { hashOf } from "../data/route.js";
import { useReadOnly } from "../data/scene.js";
import { useAction } from "../data/use-action.js";

interface ActionButtonProps {
  label: string;
  question: string;
  /** The placeholder that explains an empty prompt. If it is absent, the dialog has no prompt field. */
  emptyPrompt?: string;
  kind?: "primary" | "danger";
  act(prompt?: string): Promise<unknown>;
}

export function showJob({ jobId }: { jobId: string }): void {
  location.hash = hashOf({ page: "jobs", id: jobId, query: {} });
}

/** A button that asks for confirmation, for any action that starts or stops a program. */
export function ActionButton({ label, question, emptyPrompt, kind, act }: ActionButtonProps) {
  const [dialog, prompt] = [useRef<HTMLDialogElement>(null), useRef<HTMLTextAreaElement>(null)];
  const [readOnly, headingId] = [useReadOnly(), useId()];
  const { isBusy, fault, run, forget } = useAction();
  const close = () => dialog.current?.close();
  const submit = (event: Event) => {
    event.preventDefault();
    run(() => act(prompt.current?.value || undefined).then(close));
  };
  return (
    <>
      <button
        type="button"
        class={kind}
        disabled={!!readOnly}
        title={readOnly}
        onClick={() => dialog.current?.showModal()}
      >
        {label}
      </button>
      <dialog ref={dialog} aria-labelledby={headingId} onClose={forget}>
        <form onSubmit={submit}>
          <h2 id={headingId}>{question}</h2>
          {emptyPrompt && (
            <label>
              Prompt
              <textarea ref={prompt} rows={5} placeholder={emptyPrompt} />
            </label>
          )}
          {fault && (
            <p class="notice bad" role="alert">
              {fault}
            </p>
          )}
          <div class="tools">
            <button type="button" onClick={close}>
              Close
            </button>
            <button type="submit" class={kind ?? "primary"} disabled={!!readOnly} aria-disabled={isBusy}>
              {isBusy ? "Working…" : label}
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}
