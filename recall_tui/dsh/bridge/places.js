// Where each session's tools work: on which machine, and in which folders.
import { join, resolve } from 'node:path'
import { contained } from './faults.js'
import { digest, ourFolder, removeFile, writePrivately } from './files.js'

export class Places {
  #ctx
  #workdirs = new WeakMap() // session -> the folder that its latest tool call named in `workdir`
  #visited = new WeakMap() // session -> the folders of its present turn

  constructor(ctx) {
    this.#ctx = ctx
  }

  /** A provider on another machine, such as the one for SSH, maps no path of this one. Early releases cannot say. */
  isRemote({ id, header: { cwd } }) {
    const fs = (this.#ctx.get('agents')?.get(id)?.ctx ?? this.#ctx).get('fs')
    return Boolean(cwd && fs?.processPathFromHostPath) && fs.processPathFromHostPath(cwd) !== resolve(cwd)
  }

  /** Leaves a file for recall_tui/dsh/remote_sessions.py, which must know this also while DSH is not running. */
  noteMachine = contained((session) => {
    const path = join(ourFolder, 'remote', digest(session.id))
    if (this.isRemote(session)) writePrivately(path, {})
    else removeFile(path)
  })

  current(session) {
    return contained(() => this.#ctx.get('workingDirectory')?.get(session))() ?? session.header.cwd
  }

  turnStarted(session) {
    this.#visited.delete(session)
    this.#workdirs.delete(session)
  }

  workdir(session) {
    return this.#workdirs.get(session)
  }

  /** A shell command can name a folder to run in. Returns whether this call's differs from the last one's. */
  callEntered(session, workdir) {
    const [last, current] = [this.workdir(session), this.current(session)]
    this.#workdirs.set(session, current && typeof workdir === 'string' ? resolve(current, workdir) : undefined)
    return this.workdir(session) !== last
  }

  /** Returns the folders of the turn so far, less the workspace. */
  visit(session, workspace) {
    const folders = this.#visited.get(session) ?? new Set()
    const current = this.current(session)
    if (current) folders.add(resolve(current))
    if (this.workdir(session)) folders.add(this.workdir(session))
    this.#visited.set(session, folders)
    return [...folders].filter((folder) => folder !== resolve(workspace))
  }
}
