// Clocks inside the page, so that the driver's own delays are not counted.
window.probe = { moves: [], handled: [], frames: [], peer: [], waiting: [] };
{
  const now = () => performance.now();
  let began = 0;
  addEventListener("pointermove", () => (began = now()), true);
  addEventListener("pointermove", (event) => {
    probe.moves.push(event.timeStamp);
    probe.handled.push([now() - event.timeStamp, now() - began]);
  });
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
  /** The time of the first frame at which `test` holds. */
  probe.frameWhen = (test) =>
    new Promise((resolve) => {
      const look = () => (test() ? setTimeout(() => resolve(now())) : requestAnimationFrame(look));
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
