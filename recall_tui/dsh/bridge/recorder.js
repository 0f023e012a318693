// Keeps the Python recorder running and carries JSON lines to and from it.
import { spawn } from 'node:child_process'
import { parse } from 'node:path'
import { createInterface } from 'node:readline'
import { contained, warn } from './faults.js'
import { dshHome, readSettings } from './files.js'

// -E and -P: nothing in the agent's folder or the user's PYTHONPATH may be imported in place of our modules.
const ARGUMENTS = ['-E', '-P', '-m', 'recall_tui', 'record']
const STEADY_MS = 5000
const LONGEST_PAUSE_MS = 1000 // tools wait through it
const LONGEST_PAUSE_WHILE_MISSING_MS = 60_000
const LAST_REPLIES_MS = 100
const FALSE_STARTS_TO_GIVE_UP = 3

export class Recorder {
  #listener
  #child = null
  #restart
  #shortLives = 0
  #falseStarts = 0
  #closed = false

  /** Why the last recorder ended; empty once one has answered. */
  problem = ''

  /** `listener` has started(), replied(reply) and changed(). */
  constructor(listener) {
    this.#listener = listener
  }

  /** Whether waiting for an answer is pointless. */
  get missing() {
    return !this.#child && (this.#closed || this.#falseStarts >= FALSE_STARTS_TO_GIVE_UP)
  }

  /** Does nothing while one runs. */
  start() {
    if (this.#child || this.#closed) return
    clearTimeout(this.#restart)
    try {
      // Read each time, so that a moved Python needs no restart of DSH.
      const child = spawn(readSettings().python, ARGUMENTS, {
        cwd: parse(dshHome).root,
        env: { ...process.env, DSH_HOME: dshHome },
        detached: true, // Ctrl+C or a hang-up in DSH's terminal must not interrupt a restore
        windowsHide: true,
      })
      child.on('error', contained((error) => this.#cannotStart(error)))
      if (child.pid !== undefined) this.#attach(child)
    } catch (error) {
      this.#cannotStart(error)
    }
  }

  /** Whether there was a recorder to send it to. */
  send(request) {
    if (!this.#child || this.#closed) return false
    this.#child.stdin.write(`${JSON.stringify(request)}\n`)
    return true
  }

  /** The recorder finishes its work and exits when its input ends. It is never killed, and held tools wait for it. */
  close() {
    this.#closed = true
    clearTimeout(this.#restart)
    this.#child?.stdin.end()
    this.#listener.changed()
  }

  #attach(child) {
    const born = performance.now()
    let answered = false
    let complaint = ''
    const ended = contained(() => {
      if (this.#child !== child) return
      child.stdin.destroy()
      const steady = performance.now() - born > STEADY_MS
      this.#shortLives = steady ? 0 : this.#shortLives + 1
      this.#falseStarts = steady || answered ? 0 : this.#falseStarts + 1
      const cause = child.signalCode ?? (complaint || `exit code ${child.exitCode}`)
      this.#lost(`The recorder stopped: ${cause}`)
    })
    createInterface(child.stdout).on('error', warn).on('line', contained((line) => {
      if (this.#child !== child) return
      this.#listener.replied(JSON.parse(line))
      answered = true
      if (this.problem) {
        this.problem = ''
        this.#listener.changed()
      }
    }))
    createInterface(child.stderr).on('error', warn).on('line', (line) => (complaint = line.trim() || complaint))
    child.stdin.on('error', () => {}) // its exit follows, and says more
    child.on('close', ended)
    child.on('exit', () => setTimeout(ended, LAST_REPLIES_MS)) // its own children may hold the pipes open
    this.#child = child
    this.#listener.started()
  }

  #cannotStart(error) {
    this.#shortLives += 1
    this.#falseStarts = FALSE_STARTS_TO_GIVE_UP
    this.#lost(`The recorder cannot start: ${error.message}`)
  }

  #lost(problem) {
    this.#child = null
    if (this.#closed) return this.#listener.changed()
    this.problem = problem
    warn(this.missing ? `${problem}. No snapshots are taken; run \`recall-tui doctor\`.` : problem)
    clearTimeout(this.#restart)
    const pause = Math.min(25 * 2 ** this.#shortLives, this.missing ? LONGEST_PAUSE_WHILE_MISSING_MS : LONGEST_PAUSE_MS)
    this.#restart = setTimeout(contained(() => this.start()), pause).unref()
    this.#listener.changed()
  }
}
