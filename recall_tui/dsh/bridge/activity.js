// Follows DSH's sessions, turns and background jobs.
import { contained } from './faults.js'

export const isSubagent = (session) => session.header.origin === 'subagent'

export class Activity {
  #ctx
  #presence
  #owners = new WeakMap()
  #loaded = new Set()
  #turns = new Set() // sessions
  #jobs = new Map() // id -> {session, label}

  constructor(ctx, presence) {
    this.#ctx = ctx
    this.#presence = presence
  }

  /** The top-level session that `session` works for, and its workspace. */
  owner(session) {
    if (!this.#owners.has(session)) {
      const { cwd, parentSession } = session.header
      const parentId = isSubagent(session) ? parentSession : undefined // a fork has a parent too
      const parent = parentId && this.#ctx.get('sessions')?.get(parentId)
      this.#owners.set(session, parent ? this.owner(parent) : { session: parentId ?? session.id, cwd })
    }
    return this.#owners.get(session)
  }

  /** Where its tools may write: the workspace first, then any folder that the agent has moved to. */
  folders(session) {
    const moved = contained(() => this.#ctx.get('workingDirectory')?.get(session))()
    return [...new Set([this.owner(session).cwd, session.header.cwd, moved])].filter((folder) => folder)
  }

  opened(session) {
    this.owner(session) // now, while its parent is sure to be loaded
    this.#loaded.add(session.id)
    this.publish()
  }

  closed(session) {
    this.#loaded.delete(session.id)
    this.turnEnded(session)
  }

  turnStarted(session) {
    this.#turns.add(session)
    this.publish()
  }

  turnEnded(session) {
    this.#turns.delete(session)
    this.publish()
  }

  watchJobs({ jobs, agents }) {
    const update = (session, { id, label, status }) => {
      if (status !== 'running' && status !== 'stopping') this.#jobs.delete(id)
      else if (session) this.#jobs.set(id, { session, label })
    }
    // The registry that has `events` names an owner by its id, the older one by its agent.
    const read = contained((agent) => {
      for (const job of jobs.list(jobs.events ? agent?.id : agent)) {
        if (job.owner ?? job.ownerSession) update(agent.session, job)
      }
      this.publish()
    })
    if (jobs.events) {
      jobs.events.subscribe({ owners: 'all' }, contained(({ type, job }) => {
        if (!job || type === 'progress') return
        update(job.owner && agents.get(job.owner)?.session, job)
        this.publish()
      }))
    } else {
      jobs.onJobsChanged(read)
    }
    agents.list().forEach(read)
  }

  publish() {
    const rows = (kind, session, label) =>
      this.folders(session).map((folder) => ({ kind, session: this.owner(session).session, folder, label }))
    this.#presence.publish({
      sessions: [...this.#loaded],
      activity: [
        ...[...this.#turns].flatMap((session) => rows(isSubagent(session) ? 'subagent' : 'turn', session, '')),
        ...[...this.#jobs.values()].flatMap(({ session, label }) => rows('job', session, label)),
      ],
    })
  }
}
