// Each session's time, which stands still while it waits for a person.

/** @import { Context, Session } from "./dsh.js" */

export class Clocks {
  /** @type {WeakMap<Session, {waits: number, stoppedAt: number, lost: number}>} */
  #clocks = new WeakMap();

  /** @param {Context} context */
  constructor(context) {
    // DSH writes these two in pairs, even if the request is cancelled.
    context.on("session/event", (session, { type }) => {
      if (type === "approval/asked") this.stop(session);
      if (type === "approval/decided") this.resume(session);
    });
  }

  /** @param {Session | undefined} session */
  elapsedMs(session) {
    const clock = session && this.#clocks.get(session);
    return (clock?.waits ? clock.stoppedAt : performance.now()) - (clock?.lost ?? 0);
  }

  /** @param {Session} session */
  stop(session) {
    const clock = this.#clocks.get(session) ?? { waits: 0, stoppedAt: 0, lost: 0 };
    this.#clocks.set(session, clock);
    if (clock.waits++ === 0) clock.stoppedAt = performance.now();
  }

  /** @param {Session} session */
  resume(session) {
    const clock = this.#clocks.get(session);
    if (clock?.waits && --clock.waits === 0) clock.lost += performance.now() - clock.stoppedAt;
  }
}
