// Asks for a capture just before and just after each tool call that may write, and around each wait for approval.
import { AsyncLocalStorage } from 'node:async_hooks'
import { isSubagent } from './activity.js'
import { contained, warn } from './faults.js'
import { canonical, readSettings } from './files.js'

const FIRST = { prepend: true } // Another plugin's listener may write files, or never call the next one.
const NOTHING = '' // This is the path of a step that writes no file itself.

/** `capture(event, session, fields)` asks for a snapshot, and `hold(call)` resolves when the call may go on. */
export function followSteps(ctx, capture, hold) {
  const tools = contained(() => readSettings().tools)() ?? {}
  const is = (kind, name) => tools[kind]?.includes(name)
  const positions = new WeakMap() // session -> {turn, message, calls}, as of its last assistant message
  const delegating = new AsyncLocalStorage()
  const outerCalls = new Map() // subagent's session id -> the call that last set it to work

  // From 0.2.2 on a call may address a subagent by a name, so only the message's arrival tells which one it is.
  const noteTask = (session, messages) => {
    const { sender, outer } = delegating.getStore() ?? {}
    if (sender && isSubagent(session) && messages.some(({ source }) => source?.senderSessionId === sender)) {
      outerCalls.set(session.id, outer)
    }
  }

  // No tool hook names the turn or the message that made the call.
  ctx.on('session/event', contained((session, { type, data }) => {
    if (type === 'agent/inbox/spliced') return noteTask(session, data.inserted)
    if (type !== 'assistant/message') return
    positions.set(session, { turn: `${session.id}:${data.turn}`, message: data.message.id, calls: new Map() })
  }))
  ctx.on('session/created', contained((session) => {
    if (isSubagent(session) && delegating.getStore()) outerCalls.set(session.id, delegating.getStore().outer)
  }))
  ctx.on('session/disposed', contained((session) => outerCalls.delete(session.id)))

  const find = ({ agent, callId }) => agent && positions.get(agent.session)?.calls.get(callId)
  const report = (event, { session, turn, step }) => capture(event, session, { turn, step })
  const start = (call, path) => {
    Object.assign(call, { started: true, step: { ...call.step, path } })
    report('step-start', call)
  }
  const after = (action, exec, next) => {
    contained(action)()
    return hold(exec).catch(warn).then(() => next())
  }

  const enter = ({ agent, name, callId, rootCallId, parent }) => {
    const position = agent && positions.get(agent.session)
    if (!position) return // The bridge was loaded in the middle of this turn.
    const { session } = agent
    const { turn, message } = position
    const outer = parent === undefined ? outerCalls.get(session.id) : { message, call: rootCallId }
    const step = { message, call: callId, tool: name, outer }
    const call = { session, turn, nested: parent !== undefined, step, parts: new Map() }
    position.calls.set(callId, call)
    if (!is('readOnly', name) && !is('oneFile', name)) start(call, is('delegating', name) ? NOTHING : undefined)
  }
  ctx.on('tools/pre-execute', (exec, next) => after(() => enter(exec), exec, next), FIRST)

  const delegate = contained((exec) => {
    const step = is('delegating', exec.name) && find(exec)?.step
    if (!step) return
    const outer = { message: step.message, call: step.call }
    for (const named of Object.values(exec.arguments ?? {})) {
      if (outerCalls.has(named)) outerCalls.set(named, outer)
    }
    return outer
  })
  ctx.on('tools/execute', (exec, next) => {
    const outer = delegate(exec)
    return outer ? delegating.run({ sender: exec.agent.session.id, outer }, next) : next()
  }, FIRST)

  // A file tool's step starts here: after any approval, and with the links in its path resolved.
  const stepFor = contained((path, exec) => {
    const call = exec && find(exec)
    if (!call || is('oneFile', exec.name)) return call
    // A tool such as `apply_patch` writes many files. One outside the workspace is saved only by a step of its own.
    if (!call.started || path.startsWith(canonical(call.session.header.cwd)) || call.parts.has(path)) return
    const { message, call: id, tool } = call.step
    const part = { ...call, step: { message, call: `${id}:file:${call.parts.size}`, tool, outer: { message, call: id } } }
    return call.parts.set(path, part).get(path)
  })
  for (const hook of ['fs/write-intent', 'fs/edit-intent', 'fs/delete-intent']) {
    ctx.on(hook, (target, exec, next) => {
      const call = stepFor(target.targetKey, exec)
      return call ? after(() => start(call, target.targetKey), exec, next) : next()
    }, FIRST)
  }

  // DSH asks from inside the tool, and the user may edit files for as long as the question is open.
  ctx.on('approval/request', async (request, next) => {
    const call = contained(find)(request)
    if (!call?.started && !call?.nested) return next()
    contained(report)('wait-start', call)
    call.waiting = true
    const answer = await next()
    if (call.ended) return answer
    call.waiting = false
    return after(() => report('wait-end', call), request, () => answer)
  }, FIRST)

  ctx.on('tools/result', contained((exec) => {
    const call = find(exec)
    if (!call) return
    call.ended = true
    if (is('readOnly', exec.name) && !call.waiting) return
    if (!call.started) start(call, NOTHING) // It was refused before it came to its file.
    for (const ended of [...call.parts.values(), call]) report('step-end', ended)
  }))
}
