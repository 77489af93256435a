/** The only way out of the extension. */
import { t } from "../static/app/core/text.js";

const PATIENCE_MS = 20_000;

/** With a `body` it posts. A failure throws an Error whose message is fit to show. */
export async function call({ server, token }, path, body = undefined) {
  let response, reply;
  try {
    response = await fetch(`${server}/api/v1/${path}`, {
      method: body ? "POST" : "GET",
      body: body && JSON.stringify(body),
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      credentials: "omit",
      redirect: "error", // a page's text goes to this server or nowhere
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    reply = await response.json();
  } catch {
    throw new Error(t("No Hereabouts server answers at {server}.", { server }));
  }
  if (response.ok) return reply;
  throw new Error(
    response.status === 401 && !token ? t("This server needs a token. Add one in the settings.") : reply.detail,
  );
}
