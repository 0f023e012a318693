// Serves the bridge's endpoints to DSH's page and to recall-tui.

/** Both kinds of route are behind DSH's login and origin checks, which `webServer.register` would skip. */
export function serve(connection, endpoints) {
  async function answer(call) {
    try {
      const { endpoint, payload } = await call
      if (!Object.hasOwn(endpoints, endpoint)) throw new Error(`no endpoint ${endpoint}`)
      return { ok: true, value: await endpoints[endpoint](payload) }
    } catch (error) {
      return { ok: false, error: { code: 'internal', message: error.message, details: {} } }
    }
  }

  if (connection.fetch) {
    const fetch = async (request) => Response.json(await answer(request.json()))
    connection.fetch.register({ path: '/api/recall-tui', methods: ['POST'], requestBody: 'buffered', fetch })
  } else {
    const handle = (endpoint, payload) => answer({ endpoint, payload })
    connection.rpc.handle('/recall-tui', handle, { authority: 'trusted-host' })
  }
}
