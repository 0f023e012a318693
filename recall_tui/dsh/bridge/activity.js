// Follows DSH's sessions, turns, background jobs, goals and schedules.
import { contained, warn } from './faults.js'

export const isSubagent = (session) => session.header.origin === 'subagent'

export class Activity {
  #ctx
  #presence
  #places
  #owners = new WeakMap()
  #loaded = new Set()
  #turns = new Set() // These sessions have a running turn.
  #jobs = new Map() // id -> {session, label}
  #goals = new Map() // session -> objective, while the goal starts one turn after another

  constructor(ctx, presence, places) {
    this.#ctx = ctx
    this.#presence = presence
    this.#places = places
  }

  /** Returns the top-level session that `session` works for, and its workspace. */
  owner(session) {
    if (!this.#owners.has(session)) {
      const { cwd, parentSession } = session.header
      const parentId = isSubagent(session) ? parentSession : undefined // A fork has a parent too.
      const parent = parentId && this.#ctx.get('sessions')?.get(parentId)
      this.#owners.set(session, parent ? this.owner(parent) : { session: parentId ?? session.id, cwd })
    }
    return this.#owners.get(session)
  }

  /** Its tools may write in these folders of this machine: the workspace, then any that the agent has moved to. */
  folders(session) {
    if (this.#places.isRemote(session)) return []
    const moved = [this.#places.current(session), this.#places.workdir(session)]
    return [...new Set([this.owner(session).cwd, session.header.cwd, ...moved])].filter((folder) => folder)
  }

  opened(session) {
    this.owner(session) // The owner is cached now, while the parent is sure to be loaded.
    this.#loaded.add(session.id)
    this.publish()
  }

  closed(session) {
    this.#loaded.delete(session.id)
    this.#goals.delete(session)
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

  /** Returns the labels of the background jobs that run for this top-level session. */
  jobsOf(id) {
    return [...this.#jobs.values()].filter(({ session }) => this.owner(session).session === id).map(({ label }) => label)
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

  watchGoals(scope) {
    // The first releases disarm a goal with no event, but only as a turn ends. The timer lets them do that first.
    const check = (agent) => setTimeout(contained(() => {
      const goal = agent && scope.agents.get(agent.id) === agent && scope.goals.get(agent)
      if (goal?.phase === 'active' && goal.activation === 'armed') this.#goals.set(agent.session, goal.objective)
      else if (!this.#goals.delete(agent?.session)) return
      this.publish()
    }))
    for (const event of ['goal/changed', 'agent/status']) scope.on(event, contained(({ agent }) => void check(agent)))
    scope.on('goal/activation-changed', contained(({ sessionId }) => void check(scope.agents.get(sessionId))))
    scope.agents.list().forEach(check)
  }

  /** Schedules are published apart from the activity, since one that is due next week must block no restore. */
  watchSchedules(scope) {
    const read = async () => {
      const active = (await scope.schedule.catalog()).filter(({ status }) => status === 'active')
      const rows = active.map(({ sessionId, target, title }) => ({ session: (target ?? { sessionId }).sessionId, title }))
      this.#presence.publish({ schedules: rows.filter(({ session }) => session) }) // The others start new sessions.
    }
    scope.on('schedule/changed', () => void read().catch(warn))
    read().catch(warn)
  }

  publish() {
    const rows = (kind, session, label) =>
      this.folders(session).map((folder) => ({ kind, session: this.owner(session).session, folder, label }))
    this.#presence.publish({
      sessions: [...this.#loaded],
      activity: [
        ...[...this.#turns].flatMap((session) => rows(isSubagent(session) ? 'subagent' : 'turn', session, '')),
        ...[...this.#jobs.values()].flatMap(({ session, label }) => rows('job', session, label)),
        ...[...this.#goals].flatMap(([session, objective]) => rows('goal', session, objective)),
      ],
    })
  }
}
