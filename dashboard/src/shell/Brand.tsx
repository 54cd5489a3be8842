import { use } from "react";
import { Icon } from "../ui/Icon.tsx";
import { BrandingContext } from "./branding.ts";

export function Brand() {
  const { name, logo } = use(BrandingContext);
  return (
    <div className="brand">
      {logo ? (
        <img src={logo} alt="" />
      ) : (
        <span className="brand-mark">
          <Icon name="mark" />
        </span>
      )}
      <span className="clip">{name}</span>
    </div>
  );
}
