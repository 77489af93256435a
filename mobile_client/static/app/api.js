/** A failure throws an Error whose message is fit to show, and whose `status` is set if the server answered. */
async function call(path, options) {
  let response;
  try {
    response = await fetch(`/api/v1/${path}`, options);
  } catch (error) {
    if (options.signal?.aborted) throw error;
    throw new Error("The server cannot be reached. Check your connection and try again.");
  }
  const body = await response.json().catch(() => null);
  if (response.ok) return body;
  const message = body?.detail ?? `The server answered with error ${response.status}. Try again.`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const get = (path, parameters = {}, signal = undefined) =>
  call(`${path}?${new URLSearchParams(parameters)}`, { signal });

export const send = (method, path, body = {}) =>
  call(path, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
