import { cell } from "../data/cell.ts";
import { recall, remember } from "../data/storage.ts";
import { Icon } from "../ui/Icon.tsx";

const STORAGE_KEY = "relay-theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (prefersDark.matches ? "dark" : "light");

let choice = recall("localStorage", STORAGE_KEY);
const theme = cell("light");

function apply(): void {
  theme.set(choice ?? systemTheme());
  document.documentElement.dataset.theme = theme.get();
}

prefersDark.addEventListener("change", apply);
apply();

export function ThemeToggle() {
  const other = theme.useValue() === "dark" ? "light" : "dark";
  const label = `Switch to ${other} theme`;

  function toggle() {
    // Choosing what the system has goes back to following it.
    choice = other === systemTheme() ? undefined : other;
    remember("localStorage", STORAGE_KEY, choice);
    apply();
  }

  return (
    <button type="button" className="button quiet square" aria-label={label} title={label} onClick={toggle}>
      <Icon name={other === "dark" ? "moon" : "sun"} />
    </button>
  );
}
