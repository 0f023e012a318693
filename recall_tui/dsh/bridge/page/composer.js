/* exported Composer */

/** One session's composer, under the names that this DSH uses. */
class Composer {
  /** Returns null unless the session is on screen, because DSH loads a composer's saved text only then. */
  static of(ctx, session) {
    const list = ctx.sessions.list.getSnapshot()
    const open = 'current' in list ? list.current === session : ctx.sessions.binding(session)
    return open ? new Composer(ctx.conversation, session) : null
  }

  constructor(conversation, session) {
    this.conversation = conversation
    this.session = session
    this.shell = conversation.input.shell(session)
  }

  get text() {
    return this.shell.snapshot.draft
  }

  get imageIds() {
    return this.shell.snapshot.attachmentIds ?? this.shell.snapshot.imageIds
  }

  get empty() {
    return this.text === '' && this.imageIds.length === 0
  }

  /** A send that fails puts its text back, so the composer is not ours to fill until it has settled. */
  get sending() {
    const { phase } = this.shell.snapshot
    return phase === 'adjudicating' || phase === 'submitting' || this.shell.draftInitializationBlocked?.()
  }

  replace(text) {
    const { conversation, shell } = this
    for (const id of this.imageIds) {
      (shell.removeAttachment ?? shell.removeImage).call(shell, id)
      ;(conversation.releaseDraftAttachment ?? conversation.releaseDraftImage).call(conversation, id)
    }
    shell.setDraft(text)
  }

  /** Returns each image's id and key. */
  attach(images) {
    const { conversation, shell } = this
    const files = images.map(({ file }) => file)
    const drafts = conversation.createDrafts?.(this.session, files) ?? conversation.createDraftImages(files)
    ;(shell.addAttachments ?? shell.addImages).call(shell, drafts.map(({ id }) => id))
    return drafts.map(({ id }, index) => ({ id, key: images[index].key }))
  }
}
