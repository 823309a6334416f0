import { useState } from "preact/hooks";
import { localTime } from "../../../audit/wording.js";
import { isoTime } from "../../../events/commit.js";
import { useNow, useScene } from "../data/scene.js";

/** Applies only on Enter or blur, since nearly every keystroke gives a valid date, such as one in the year 2. */
export function ExactMoment() {
  const { refine } = useScene();
  const shown = localTime(isoTime(useNow())).replace(" ", "T");
  // While the field has focus, the clock must not overwrite its value.
  const [draft, setDraft] = useState<{ value: string; isEdited?: boolean }>();
  const apply = () => {
    const ms = draft?.isEdited ? Date.parse(draft.value) : Number.NaN;
    if (!Number.isNaN(ms)) refine({ at: isoTime(ms) });
  };
  return (
    <input
      type="datetime-local"
      class="moment"
      step={1}
      max="9999-12-31T23:59:59"
      aria-label="Exact moment"
      value={draft?.value ?? shown}
      onFocus={({ currentTarget: { value } }) => setDraft({ value })}
      onInput={({ currentTarget: { value } }) => setDraft({ value, isEdited: true })}
      onKeyDown={({ key, currentTarget: { value } }) => {
        if (key === "Enter") apply();
        if (key === "Enter" || key === "Escape") setDraft({ value: key === "Enter" ? value : shown });
      }}
      onBlur={() => {
        apply();
        setDraft(undefined);
      }}
    />
  );
}
