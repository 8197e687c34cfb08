// Light or dark: as the system is, unless the button has chosen otherwise.

const CHOICE = "upsilon-theme";

export function followTheme(button, onchange) {
  const root = document.documentElement;
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const system = () => (systemIsDark.matches ? "dark" : "light");
  const apply = () => {
    root.dataset.theme = localStorage.getItem(CHOICE) ?? system();
    onchange();
  };
  button.onclick = () => {
    const wanted = root.dataset.theme === "dark" ? "light" : "dark";
    if (wanted === system()) localStorage.removeItem(CHOICE);
    else localStorage.setItem(CHOICE, wanted);
    apply();
  };
  systemIsDark.onchange = apply;
  apply();
}
