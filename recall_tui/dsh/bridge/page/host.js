// The page's ways to the host half and to DSH's sessions.
/* exported caller, isArchived, openSession */

/** Calls the host half, on whichever of its two kinds of route this DSH has. */
function caller(connection) {
  const overFetch = async (endpoint, payload) => {
    const body = JSON.stringify({ endpoint, payload })
    const headers = { 'content-type': 'application/json' }
    const response = await fetch('api/recall-tui', { method: 'POST', headers, body })
    if (response.status !== 404) return response.json()
    const result = await overRpc(endpoint, payload)
    route = overRpc
    return result
  }
  const overRpc = (endpoint, payload) => connection.rpc.call('/recall-tui', endpoint, payload)
  let route = overFetch
  return async (endpoint, payload = {}) => {
    const result = await route(endpoint, payload)
    if (!result.ok) throw new Error(result.error.message)
    return result.value
  }
}

function isArchived(ctx, session) {
  return !!ctx.get('workspaces')?.list.getSnapshot().archivedSessionIds?.includes(session)
}

function openSession(ctx, session) {
  if (ctx.sessions.open) ctx.sessions.open(session)
  else ctx.get('uiWorkspace').openSession(session)
}
