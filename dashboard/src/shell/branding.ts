import { createContext } from "react";

export interface Branding {
  name: string;
  logo: string | null;
  accent: string | null;
  /** Where a customer gets signed in. */
  app_url?: string;
}

const UNBRANDED: Branding = { name: "Relay", logo: null, accent: null };

export const BrandingContext = createContext(UNBRANDED);

// Both give 6:1 against the theme's surface, which leaves the required 4.5:1 on its tinted backgrounds.
const MOST_LUMINANCE_ON_LIGHT = 0.125;
const LEAST_LUMINANCE_ON_DARK = 0.33;

/** The dashboard works without its branding, so a failure here does not stop it. */
export async function loadBranding(): Promise<Branding> {
  const branding = await fetch("./branding.json")
    .then((response): Promise<Branding> | Branding => (response.ok ? response.json() : UNBRANDED))
    .catch(() => UNBRANDED);
  document.title = branding.name;
  if (branding.logo) document.querySelector("link[rel=icon]")?.setAttribute("href", branding.logo);
  if (branding.accent) {
    const { style } = document.documentElement;
    style.setProperty(
      "--accent-on-light",
      shade(branding.accent, 0, (it) => it <= MOST_LUMINANCE_ON_LIGHT),
    );
    style.setProperty(
      "--accent-on-dark",
      shade(branding.accent, 255, (it) => it >= LEAST_LUMINANCE_ON_DARK),
    );
  }
  return branding;
}

/** Moves a colour toward black (0) or white (255), only as far as it must go to be readable. */
function shade(hex: string, toward: number, isReadable: (luminance: number) => boolean): string {
  let channels = [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
  for (let steps = 0; steps < 100 && !isReadable(luminanceOf(channels)); steps++) {
    channels = channels.map((channel) => channel + (toward - channel) * 0.03);
  }
  return `rgb(${channels.map(Math.round).join(" ")})`;
}

/** Relative luminance, as WCAG defines it. */
function luminanceOf(channels: number[]): number {
  const [red = 0, green = 0, blue = 0] = channels
    .map((channel) => channel / 255)
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}
