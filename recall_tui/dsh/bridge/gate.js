// Asks for captures, and holds each tool until no capture or restore in its folder is under way.
import { warn } from './faults.js'
import { canonical, overlap } from './files.js'
import { Recorder } from './recorder.js'

const DEFAULT_LIMIT_MS = 120_000
const LONGEST_TIMER_MS = 2 ** 31 - 1
const OVERDUE_LIMIT_MS = 500
const BACKLOG = 500
const MOST_DELIVERIES = 5 // A request that kills every recorder must not be sent for ever.

function timeLimit() {
  const wanted = Number(process.env.DSH_RECALL_TIMEOUT_MS)
  return wanted > 0 ? Math.min(wanted, LONGEST_TIMER_MS) : DEFAULT_LIMIT_MS
}

export class Gate {
  #limit = timeLimit()
  #lastId = 0
  #captures = new Map() // It holds the unanswered ones by id, oldest first: {request, folder, deliveries, doubted}
  #holds = new Set() // It holds the waiting tools: {folders, questions, timer, finish}
  #overdue = new Map() // It maps each question that outlasted the time limit to its folder.
  #turns = new Map() // It maps a top-level session to its latest turn: {captures, doubted}

  constructor(recorderChanged) {
    this.recorder = new Recorder({
      started: () => this.#resend(),
      replied: (reply) => this.#receive(reply),
      waiting: () => this.#captures.size + this.#holds.size > 0,
      changed: () => {
        this.#review()
        recorderChanged()
      },
    })
  }

  warmUp(cwd) {
    this.recorder.send({ id: ++this.#lastId, event: 'open', cwd })
  }

  capture(fields) {
    // A new turn cuts the pause short, so that the first message after a repair has its snapshot.
    if (fields.event === 'turn-start') this.recorder.start()
    const request = { id: ++this.#lastId, time: Date.now() / 1000, ...fields }
    const turn = this.#turn(fields.session)
    const capture = { request, folder: canonical(fields.cwd), deliveries: 0, doubted: turn.doubted }
    if (!turn.doubted) turn.captures.push(capture)
    this.#captures.set(capture.request.id, capture)
    this.#deliver(capture)
    if (this.recorder.missing) this.#markLate([capture])
    if (this.#captures.size > BACKLOG) {
      const [oldest] = this.#captures.values()
      this.#markLate([oldest]) // No tool will wait for it any more.
      this.#captures.delete(oldest.request.id)
    }
  }

  /** No capture of this session's turn, past or to come, counts as exact. Tools still wait for them. */
  doubt(session) {
    const turn = this.#turn(session)
    const captures = turn.captures.splice(0)
    for (const doubtful of [turn, ...captures]) doubtful.doubted = true
    this.#reportLate(captures)
  }

  /** Ends the reach of `doubt` into the session's captures so far. */
  forget(session) {
    this.#turns.delete(session)
  }

  #turn(session) {
    if (!this.#turns.has(session)) this.#turns.set(session, { captures: [], doubted: false })
    return this.#turns.get(session)
  }

  /** Resolves when the tool may run or is cancelled. `folders` starts with the session's workspace. */
  hold(fields, folders, signal) {
    return new Promise((resolve) => {
      if (signal?.aborted) return resolve()
      const hold = { folders: folders.map(canonical), questions: new Map() }
      hold.finish = () => {
        this.#holds.delete(hold)
        clearTimeout(hold.timer)
        signal?.removeEventListener('abort', hold.finish)
        resolve()
      }
      signal?.addEventListener('abort', hold.finish)
      hold.timer = setTimeout(() => this.#giveUp(hold), this.#patience(hold))
      this.#holds.add(hold)
      // A capture in an overlapping workspace may itself be waiting for a restore there.
      for (const cwd of new Set([...folders, ...this.#blocking(hold).map(({ request }) => request.cwd)])) {
        const question = { id: ++this.#lastId, event: 'tool', cwd, ...fields }
        hold.questions.set(question.id, question)
        this.recorder.send(question)
      }
      this.#review()
    })
  }

  #blocking(hold) {
    return [...this.#captures.values()].filter(({ folder }) => hold.folders.some((own) => overlap(own, folder)))
  }

  /** One slow capture costs the time limit once, not once for each tool. */
  #patience(hold) {
    const stalled = [...this.#overdue.values()].includes(hold.folders[0])
    const nothingToSave = this.#blocking(hold).every(({ request }) => request.late || request.step)
    return stalled && nothingToSave ? Math.min(OVERDUE_LIMIT_MS, this.#limit) : this.#limit
  }

  #review() {
    // Whatever the user edits until a recorder is back would pass for the work of a turn that ended long before.
    if (this.recorder.missing) this.#markLate([...this.#captures.values()])
    for (const hold of this.#holds) {
      const clear = hold.questions.size === 0 && this.#blocking(hold).every(({ request }) => request.late)
      if (clear || this.recorder.missing) this.#release(hold)
    }
  }

  #giveUp(hold) {
    for (const id of hold.questions.keys()) this.#overdue.set(id, hold.folders[0])
    this.#release(hold)
  }

  #release(hold) {
    this.#markLate(this.#blocking(hold))
    hold.finish()
  }

  #markLate(captures) {
    const punctual = captures.filter(({ request }) => !request.late)
    for (const { request } of punctual) request.late = true
    this.#reportLate(punctual)
  }

  #reportLate(captures) {
    const idsByFolder = new Map()
    for (const { request } of captures) {
      idsByFolder.set(request.cwd, [...(idsByFolder.get(request.cwd) ?? []), request.id])
    }
    for (const [cwd, requests] of idsByFolder) this.recorder.send({ id: ++this.#lastId, event: 'late', cwd, requests })
  }

  #deliver(capture) {
    const request = capture.doubted ? { ...capture.request, late: true } : capture.request
    if (this.recorder.send(request)) capture.deliveries += 1
  }

  #resend() {
    this.#overdue.clear()
    for (const [id, capture] of this.#captures) {
      if (capture.deliveries < MOST_DELIVERIES) this.#deliver(capture)
      else this.#captures.delete(id)
    }
    for (const hold of this.#holds) {
      for (const question of hold.questions.values()) this.recorder.send(question)
    }
    this.#review()
  }

  #receive({ id, status, error }) {
    if (status === 'restoring' && error) warn(`A tool is waiting. ${error}`)
    this.#captures.delete(id)
    this.#overdue.delete(id)
    for (const hold of this.#holds) {
      if (!hold.questions.has(id)) continue
      if (status === 'restoring') clearTimeout(hold.timer)
      else hold.questions.delete(id)
    }
    this.#review()
  }
}
