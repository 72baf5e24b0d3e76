// Requests to the server. A failure is an Error whose message suits the page.

export async function request(method, path, query = {}, body = undefined) {
  const isJson = body !== undefined && !(body instanceof File);
  const options = isJson ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : { body };
  const reply = await fetch(`api/${path}?${new URLSearchParams(query)}`, { method, ...options }).catch(() => {
    throw new Error("The server has stopped. Every verdict shown as saved is on disk. Start twinlight serve again, and reload this page.");
  });
  if (reply.ok) return reply;
  const { error } = await reply.json().catch(() => ({}));
  throw new Error(error ?? "The server could not do that. Its terminal has the details.");
}

export const get = async (...given) => (await request("GET", ...given)).json();
export const post = async (...given) => (await request("POST", ...given)).json();
