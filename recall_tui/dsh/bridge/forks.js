// Before 0.2, DSH's own fork ends only between turns. This one ends at any event, with the closing events it is given.
import { randomUUID } from 'node:crypto'

export const forkEndpoints = (ctx) => ({
  canFork: () => ['agents', 'agentPresets'].every((service) => ctx.get(service)),

  async fork({ session, at, closing }) {
    const controller = ctx.get('sessionController') // 0.1.5 has it. On 0.1.0 the caller has loaded the session.
    await controller?.resolveAgent(session)
    const { session: source, options } = ctx.get('agents').get(session)
    const events = source.snapshotEvents?.() ?? source.events
    const seed = [...events.slice(0, at + 1), ...closing.map((event, index) => ({ ...event, seq: at + 1 + index, time: Date.now() }))]
    const { cwd } = source.header
    const chosen = events.findLast(({ type }) => type === 'agent-preset/selected')
    const agentPreset = chosen?.data.agentPreset ?? source.header.agentPreset
    const sessionId = `session-${randomUUID()}`
    await ctx.get('agents').create({
      sessionId,
      seed,
      agentOptions: options,
      setup: async (scope) => void (await ctx.get('agentPresets').mount(scope, agentPreset)),
      meta: { cwd, agentPreset, parentSession: session, ...(controller ? { isSeeded: true } : { seedLength: seed.length }) },
      ...(controller && { inheritedEventCount: seed.length }),
    })
    const workspace = ctx.get('workspaceRegistry')?.list().find(({ sessionIds }) => sessionIds.includes(session))
    await workspace?.attachSession(sessionId).catch(() => {}) // The session exists even if its folder is gone.
    return sessionId
  },
})
