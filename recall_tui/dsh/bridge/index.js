// The host half of the bridge: connects DSH's hooks to the recorder and to the files that recall-tui reads.
import { Activity, isSubagent } from './activity.js'
import { Audit } from './audit.js'
import { dialogEndpoints, registerCommands } from './dialogs.js'
import { contained } from './faults.js'
import { forkEndpoints } from './forks.js'
import { Gate } from './gate.js'
import { followGoals } from './goals.js'
import { draftEndpoints, noteSentDraft } from './handover.js'
import { deliverNotes } from './notes.js'
import { Places } from './places.js'
import { followLogin, Presence } from './presence.js'
import { serve } from './routes.js'
import { followSteps } from './steps.js'

export const name = 'recall-tui-bridge'

const FIRST = { prepend: true } // Another plugin's listener may write files, or never call the next one.
const MOVES = ['working-directory/change', 'workspace-root/change'] // The second is the name from 0.2.3 on.

export function apply(ctx) {
  contained(connect)(ctx)
}

function connect(ctx) {
  const presence = new Presence()
  const places = new Places(ctx)
  const activity = new Activity(ctx, presence, places)
  const gate = new Gate(() => presence.publish({ problem: gate.recorder.problem }))
  ctx.effect(() => {
    process.on('exit', presence.close)
    return contained(() => {
      process.off('exit', presence.close)
      presence.close()
      gate.recorder.close()
    })
  })
  gate.recorder.start()
  activity.publish()

  followSessions(ctx, activity, places, gate)
  followTurns(ctx, activity, places, gate, presence)
  deliverNotes(ctx)
  ctx.on('session/event', contained(noteSentDraft))
  // Each part waits for its own services: a profile without a web server still gets snapshots.
  ctx.inject(['jobs', 'agents'], contained((scope) => activity.watchJobs(scope)))
  ctx.inject(['goals', 'agents'], contained((scope) => activity.watchGoals(scope)))
  ctx.inject(['schedule'], contained((scope) => activity.watchSchedules(scope)))
  ctx.inject(['connection', 'webServer'], contained((scope) => {
    followLogin(scope, (url) => presence.publish({ url }))
    serve(scope.connection, { ...draftEndpoints, ...forkEndpoints(ctx), ...dialogEndpoints(gate.recorder) })
    scope.inject(['commands'], contained(registerCommands))
  }))
}

function followSessions(ctx, activity, places, gate) {
  const opened = contained((session) => {
    activity.opened(session)
    if (isSubagent(session)) return
    if (places.isRemote(session)) places.noteMachine(session)
    else if (session.header.cwd) gate.warmUp(session.header.cwd)
  })
  ctx.on('session/created', opened)
  ctx.on('session/disposed', contained((session) => {
    activity.closed(session)
    gate.forget(session.id)
  }))

  // The bridge can be installed into a DSH that is already at work.
  for (const session of ctx.get('sessions')?.list() ?? []) opened(session)
  for (const agent of ctx.get('agents')?.list() ?? []) {
    if (agent.status === 'running') activity.turnStarted(agent.session)
  }
}

function followTurns(ctx, activity, places, gate, presence) {
  const capture = (event, session, fields) => {
    const owner = activity.owner(session)
    if (!owner.cwd || places.isRemote(session)) return
    const jobs = activity.jobsOf(owner.session)
    gate.capture({ event, ...owner, folders: places.visit(session, owner.cwd), jobs, ...fields })
  }

  const audit = new Audit({
    missed: (session, hooks) => {
      gate.doubt(activity.owner(session).session)
      presence.publish({ missedHooks: hooks })
    },
    unannounced: (session, message) => capture('message', session, { message }),
  })

  // We follow the log, because `agent/turn-stopping` is skipped when a turn is cancelled or fails.
  ctx.on('session/event', contained((session, { type, data }) => {
    if (type === 'turn/start') {
      activity.turnStarted(session)
      places.turnStarted(session)
      if (!isSubagent(session)) {
        places.noteMachine(session)
        gate.forget(session.id)
      }
      if (!audit.sound) gate.doubt(activity.owner(session).session)
      capture('turn-start', session, { turn: `${session.id}:${data.turn}`, steps: true })
    } else if (type === 'turn/end') {
      capture('turn-end', session, { turn: `${session.id}:${data.turn}` })
      activity.turnEnded(session)
    } else if (MOVES.includes(type)) {
      queueMicrotask(contained(() => activity.publish())) // DSH's own listeners must see the move first.
    }
  }))

  // Nothing is awaited here: a cancel during the wait would drop the message.
  const messagesEnter = contained(({ agent: { session }, messages }) => {
    if (isSubagent(session)) return
    for (const { id, source } of messages) {
      if (source?.kind === 'user') capture('message', session, { message: id })
    }
  })
  ctx.on('agent/pre-step', (step, next) => {
    messagesEnter(step)
    return next()
  }, FIRST)
  followGoals(ctx, (session, message) => capture('message', session, { message }))

  const hold = async ({ agent, signal }) => {
    const folders = agent ? activity.folders(agent.session) : []
    if (folders.length === 0) return
    const visited = places.visit(agent.session, folders[0])
    await gate.hold({ session: activity.owner(agent.session).session, folders: visited }, folders, signal)
  }
  followSteps(ctx, capture, hold)
  audit.follow(ctx)
  // This is prepended last, so the step's capture and its hold already know the command's folder.
  const enter = contained(({ agent, arguments: given }) => {
    if (agent && places.callEntered(agent.session, given?.workdir)) activity.publish()
  })
  ctx.on('tools/pre-execute', (exec, next) => {
    enter(exec)
    return next()
  }, FIRST)
}
