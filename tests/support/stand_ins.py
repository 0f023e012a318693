"""Plugins that make the newest installed DSH behave as later releases do, going by their source."""

import hashlib

# From 0.2.3 on, a plugin that may be slow to load contributes the login. `from=plugin` marks that entry.
LOGIN_BY_PLUGIN = """
export const inject = ['connection']
export async function apply(ctx) {
  const methods = Object.getPrototypeOf(ctx.connection)
  const { authenticatedUrl } = methods
  const get = () => (new Error().stack.includes('recall-tui-bridge/presence') ? undefined : authenticatedUrl)
  Object.defineProperty(methods, 'authenticatedUrl', { get })
  await new Promise((resolve) => setTimeout(resolve, 300))
  ctx.on('webserver/entry-url', (base, entries) => {
    entries.push({ label: 'Another page', url: `${base}other?token=its-own`, open: true })
    entries.push({ label: 'dsh web', url: `${authenticatedUrl.call(ctx.connection, base)}&from=plugin`, open: true })
  })
}
"""

# From 0.2.2 on, a schedule has a target in place of a session.
SCHEDULES_WITH_TARGETS = """
export const inject = ['schedule']
export function apply(ctx) {
  Object.getPrototypeOf(ctx.schedule).catalog = async () => [
    { id: 'a', status: 'active', title: 'Here', target: { kind: 'session', sessionId: 'session-a' } },
    { id: 'b', status: 'active', title: 'Reused', target: { kind: 'new_once', sessionId: 'session-b' } },
    { id: 'c', status: 'active', title: 'Fresh each time', target: { kind: 'new' } },
    { id: 'd', status: 'paused', title: 'Paused', target: { kind: 'session', sessionId: 'session-a' } },
  ]
  ctx.emit('schedule/changed')
}
"""

# From 0.2.2 on, `apply_patch` announces each of its files and changes it, and a message goes to a subagent by name.
LATER_TOOLS = """
import { rmSync, writeFileSync } from 'node:fs'
export const inject = ['tools']
export function apply(ctx) {
  ctx.on('tools/execute', async (exec, next) => {
    for (const [path, text] of exec.arguments?.files ?? []) {
      await ctx.waterfall(text === null ? 'fs/delete-intent' : 'fs/write-intent', { targetKey: path }, exec, () => {})
      if (text === null) rmSync(path)
      else writeFileSync(path, text)
    }
    if (exec.name === 'send_message') {
      const child = ctx.get('sessions').list().find(({ header }) => header.parentSession === exec.agent.session.id)
      exec.arguments = { agent_id: child.id, message: exec.arguments.message }
    }
    return next()
  })
}
"""

# The bridge hears nothing of the hook that is named in the file at $SKIPPED_HOOK, as if DSH had renamed it.
SKIPPING_HOOKS = """
import { readFileSync } from 'node:fs'
export function apply(ctx) {
  const methods = Object.getPrototypeOf(ctx.events)
  const { dispatch } = methods
  methods.dispatch = function (type, args) {
    const name = args.find((argument) => typeof argument === 'string')
    const all = this._hooks[name]
    if (!all || name !== readFileSync(process.env.SKIPPED_HOOK, 'utf8')) return dispatch.call(this, type, args)
    this._hooks[name] = all.filter((hook) => hook.ctx.fiber.name !== 'recall-tui-bridge')
    try {
      return dispatch.call(this, type, args)
    } finally {
      this._hooks[name] = all
    }
  }
}
"""


def plugin_rows(folder, *sources):
    """The patch that loads these plugins."""
    rows = []
    for source in sources:
        name = f"stand-in-{hashlib.sha256(source.encode()).hexdigest()[:8]}"
        (folder / f"{name}.mjs").write_text(source)
        rows.append({"id": name, "name": str(folder / f"{name}.mjs")})
    return [{"insert": rows}]
