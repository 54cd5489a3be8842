// In an iframe, a browser may refuse all access to storage. A value then lasts as long as the page.

type Area = "sessionStorage" | "localStorage";

export function recall(area: Area, key: string): string | undefined {
  try {
    return window[area].getItem(key) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(area: Area, key: string, value: string | undefined): void {
  try {
    if (value === undefined) window[area].removeItem(key);
    else window[area].setItem(key, value);
  } catch {}
}
