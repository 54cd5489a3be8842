import { createContext, use } from "react";
import { RelayError } from "../../../src/client/index.ts";

/** Why the form's last submission failed, if it did. */
export const FormError = createContext<Error | null>(null);

/** The server's message, if it refused this parameter, such as `tls.key`. */
export function useRefusalOf(param: string | undefined): string | undefined {
  const error = use(FormError);
  return error instanceof RelayError && error.param === param ? error.message : undefined;
}

/** The dialog looks for this class, to bring it into view. */
export function FieldRefusal({ id, message }: { id?: string; message: string | undefined }) {
  return (
    message && (
      <p id={id} className="refusal" role="alert">
        {message}
      </p>
    )
  );
}
