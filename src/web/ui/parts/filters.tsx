import { useLayoutEffect, useState } from "preact/hooks";
import { useScene } from "../data/scene.js";

// Each filter keeps its value in the URL, so that a shared link shows the same view.

interface ChoiceProps {
  name: string;
  label: string;
  options: [value: string, label: string][];
  otherwise?: string;
}

export function Choice({ name, label, options, otherwise = "" }: ChoiceProps) {
  const { route, refine } = useScene();
  return (
    <fieldset class="choice" aria-label={label}>
      {options.map(([value, text]) => (
        <button
          key={value}
          type="button"
          aria-pressed={value === (route.query[name] ?? otherwise)}
          onClick={() => refine({ [name]: value })}
        >
          {text}
        </button>
      ))}
    </fieldset>
  );
}

interface FieldProps {
  name: string;
  label: string;
  /** Apply the filter on every keystroke, and not only on Enter or blur. */
  isInstant?: boolean;
}

export function Field({ name, label, isInstant }: FieldProps) {
  const { route, refine } = useScene();
  const applied = route.query[name] ?? "";
  const [typed, setTyped] = useState(applied);
  // An ordinary effect could run after the next keystroke, and undo it.
  useLayoutEffect(() => setTyped((text) => (text.trim() === applied ? text : applied)), [applied]);
  const apply = (text: string) => refine({ [name]: text.trim() });
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      autocapitalize="off"
      spellcheck={false}
      value={typed}
      onInput={({ currentTarget: { value } }) => {
        setTyped(value);
        if (isInstant || !value) apply(value);
      }}
      onChange={({ currentTarget }) => apply(currentTarget.value)}
    />
  );
}
