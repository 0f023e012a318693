// A goal's first round stands for the user's `/goal` command, so it gets a message's snapshot.
import { isSubagent } from './activity.js'
import { contained } from './faults.js'

/** Returns the id that recall_tui/dsh/goals.py gives to the command behind a round, or nothing for another message. */
export const goalMessage = ({ source }) => source?.kind === 'goal' && source.round > 0 && `${source.goalId}-${source.revision}`

export function followGoals(ctx, messageEnters) {
  const latest = new WeakMap()
  // We follow the log, because DSH can turn a round away and run a person's message first.
  ctx.on('session/event', contained((session, { type, data }) => {
    const id = type === 'user/message' && goalMessage(data)
    if (!id || latest.get(session) === id || isSubagent(session)) return
    latest.set(session, id)
    messageEnters(session, id)
  }))
}
