// Compares DSH's log with the hooks that it has called. A snapshot is exact only if every hook that guards it fired.
import { isSubagent } from './activity.js'
import { contained } from './faults.js'
import { readSettings } from './files.js'

const FIRST = { prepend: true }
const FILE_HOOKS = 'fs/write-intent' // This name also stands for `fs/edit-intent`.

export class Audit {
  #missed = new Set() // Each of these hooks has failed to fire at least once.
  #silent = new Set() // These have not fired since.
  #listener

  /** `listener` has missed(session, hooks), and unannounced(session, message) for a message that no hook named. */
  constructor(listener) {
    this.#listener = listener
  }

  /** Says whether a turn that starts now can count on its hooks. */
  get sound() {
    return this.#silent.size === 0
  }

  follow(ctx) {
    // The record of a turn is {stepAnnounced, calls}. A turn that began before the bridge was loaded has none.
    const turns = new WeakMap()
    const running = (ctx.get('agents')?.list() ?? []).filter(({ status }) => status === 'running')
    const joinedLate = new WeakSet(running.map(({ session }) => session))
    const oneFile = contained(() => readSettings().tools.oneFile)() ?? []
    const note = (exec, facts) => Object.assign(turns.get(exec?.agent?.session)?.calls.get(exec.callId) ?? {}, facts)
    const observe = (hook, action) => ctx.on(hook, (...args) => {
      contained(action)(...args)
      return args.at(-1)()
    }, FIRST)

    observe('agent/pre-step', ({ agent: { session } }) => {
      this.#silent.delete('agent/pre-step')
      if (turns.has(session)) turns.get(session).stepAnnounced = true
      else if (!joinedLate.has(session)) this.#miss('session/event', session)
    })
    observe('tools/pre-execute', (exec) => {
      this.#silent.delete('tools/pre-execute')
      note(exec, { announced: true })
    })
    for (const hook of [FILE_HOOKS, 'fs/edit-intent']) {
      observe(hook, (_, exec) => {
        this.#silent.delete(FILE_HOOKS)
        note(exec, { fileAnnounced: true })
      })
    }
    ctx.on('tools/result', contained((exec, result) => {
      this.#silent.delete('tools/result')
      const call = note(exec, { reported: true })
      const wrote = oneFile.includes(exec.name) && exec.arguments?.command !== 'view' && !result.isError
      if (wrote && call.announced && !call.fileAnnounced) this.#miss(FILE_HOOKS, exec.agent.session)
    }), FIRST)
    ctx.on('session/event', contained((session, { type, data, surfaceOp = 'append' }) => {
      if (type === 'turn/start') {
        this.#silent.delete('session/event')
        turns.set(session, { stepAnnounced: false, calls: new Map() })
      } else if (turns.has(session) && surfaceOp === 'append') { // Compaction logs copies of what is long past.
        this.#check(session, turns.get(session), type, data)
      }
    }), FIRST)
  }

  #check(session, turn, type, data) {
    if (type === 'user/message') {
      if (data.source?.kind !== 'user' || turn.stepAnnounced || isSubagent(session)) return
      this.#miss('agent/pre-step', session)
      this.#listener.unannounced(session, data.id)
    } else if (type === 'tool/call') {
      turn.calls.set(data.callId, {})
    } else if (type === 'tool/result') {
      const call = turn.calls.get(data.message.source?.callId)
      if (!call || !hasRun(data)) return
      call.ran = true
      if (!call.announced) this.#miss('tools/pre-execute', session)
    } else if (type === 'step/end') {
      if ([...turn.calls.values()].some(({ ran, reported }) => ran && !reported)) this.#miss('tools/result', session)
      turn.calls.clear()
    } else if (type === 'assistant/message') {
      turn.stepAnnounced = false
    }
  }

  #miss(hook, session) {
    this.#missed.add(hook)
    this.#silent.add(hook)
    this.#listener.missed(session, [...this.#missed])
  }
}

/** DSH logs an error, and calls no hook, for a call that it refuses or that is cancelled before its turn comes. */
function hasRun({ message, error }) {
  const result = message.content.find(({ type }) => type === 'tool-result') ?? message // Before 0.2 it is a block.
  return !result.isError || error?.code === 'ABORTED'
}
