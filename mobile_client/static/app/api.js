/** Calls the API. A failure throws an Error whose message is fit to show. */
export async function get(path, parameters = {}, signal = undefined) {
  let response;
  try {
    response = await fetch(`/api/v1/${path}?${new URLSearchParams(parameters)}`, { signal });
  } catch (error) {
    if (signal?.aborted) throw error;
    throw new Error("The server cannot be reached. Check your connection and try again.");
  }
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The server answered with error ${response.status}. Try again.`);
}
