// An error that reaches DSH from one of its hooks ends the turn and loses the user's message, so none may.

let lastWarning

export function warn(problem) {
  const text = problem?.message ?? String(problem)
  if (text !== lastWarning) console.error(`recall-tui: ${text}`)
  lastWarning = text
}

/** `action`, which must not be async, with its errors turned into warnings. */
export function contained(action) {
  return (...args) => {
    try {
      return action(...args)
    } catch (error) {
      warn(error)
    }
  }
}
