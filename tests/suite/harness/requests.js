// Runs before the page, and lets a test see its requests and hold them up.
{
  const send = fetch;
  /** @type {Map<string, {opened: Promise<void>, open: () => void, waiting: number}>} */
  const gates = new Map();
  /** @type {{method: string, params: object}[]} */
  const sent = [];

  /** @param {string} name */
  const pass = (name) => {
    const gate = gates.get(name);
    if (gate) gate.waiting++;
    return gate?.opened;
  };

  globalThis.requests = {
    /** @param {string} method */
    of: (method) => sent.filter((it) => it.method === method).map((it) => it.params),
    /** @param {string} name */
    hold(name) {
      const { promise, resolve } = Promise.withResolvers();
      gates.set(name, { opened: promise, open: resolve, waiting: 0 });
    },
    /** @param {string} name */
    isHeld: (name) => gates.get(name).waiting > 0,
    /** @param {string} name */
    release(name) {
      gates.get(name).open();
      gates.delete(name);
    },
  };

  globalThis.fetch = async (path, options) => {
    const { method = path, params } = JSON.parse(options?.body ?? "{}");
    await pass(method);
    sent.push({ method, params });
    const response = await send(path, options);
    await pass(`${method} reply`);
    return response;
  };
}
