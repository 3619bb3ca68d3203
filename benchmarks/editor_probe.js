// Clocks inside the page, so that the driver's own delays are not counted.
window.probe = { moves: [], handled: [], frames: [], peer: [], waiting: [] };
{
  const now = () => performance.now();
  let began = 0;
  let place;
  for (const type of ["pointerrawupdate", "pointermove"]) {
    addEventListener(type, () => (began = now()), true);
    addEventListener(type, (event) => {
      // The editor's cursor tells which of the two events it acted on. The peer has none.
      const cursor = document.querySelector(".st-cursor");
      if (cursor ? cursor.style.translate === place : type !== "pointermove") return;
      place = cursor?.style.translate;
      probe.moves.push(event.timeStamp);
      probe.handled.push([now() - event.timeStamp, now() - began]);
    });
  }
  for (const type of ["pointerup", "keydown"])
    addEventListener(type, (event) => (probe.lastInput = event.timeStamp), true);

  const after = (method, callback) => {
    const original = CanvasRenderingContext2D.prototype[method];
    CanvasRenderingContext2D.prototype[method] = function (...given) {
      original.apply(this, given);
      callback(this);
    };
  };
  after("arc", () => probe.peer.push(now()));
  const drawn = () => {
    probe.waiting = probe.waiting.filter(({ test, resolve }) => !(test() && !resolve(now())));
  };
  after("putImageData", drawn);

  /** The time of the first draw at which `test` holds. */
  probe.drawWhen = (test) => new Promise((resolve) => probe.waiting.push({ test, resolve }));
  probe.data = () => document.querySelector(".st-canvas")?.dataset ?? {};
  probe.isSaved = () => document.querySelector(".st-save").dataset.state === "saved";
  /** Whether the camera has moved, and the picture has since been drawn anew. */
  probe.isSharpAgain = () => {
    const wasMoving = probe.isMoving;
    probe.isMoving = "moving" in probe.data();
    return wasMoving && !probe.isMoving;
  };
  /** The time of the first frame at which `test` holds. */
  probe.frameWhen = (test) =>
    new Promise((resolve, reject) => {
      const until = now() + 120_000;
      const look = () => {
        if (test()) setTimeout(() => resolve(now()));
        else if (now() > until) reject(new Error(`This never came true: ${test}`));
        else requestAnimationFrame(look);
      };
      look();
    });

  probe.stop = () => {
    probe.recording = false;
    return { handled: probe.handled, frames: probe.frames };
  };
  probe.record = () => {
    Object.assign(probe, { moves: [], handled: [], frames: [], peer: [], recording: true });
    const tick = (time) => probe.recording && probe.frames.push(time) && requestAnimationFrame(tick);
    requestAnimationFrame(tick);
  };
}
