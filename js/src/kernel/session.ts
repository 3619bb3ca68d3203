import type { AnyModel } from "@anywidget/types";
import { batch, computed, effect, signal } from "@preact/signals";
import { Classes, type ClassesMessage } from "../classes/classes";
import { Outline } from "../scene/outline";
import { namesIn, progressLetter, type Scene } from "../scene/scene";
import { WaitingShape } from "../tools/waiting";
import { Connection } from "./connection";
import { Learning } from "./learning";
import { type Keeper, Outbox, type Queued } from "./outbox";
import type {
  Choice,
  Gesture,
  ImageReview,
  Message,
  SceneMessage,
  Status,
  Version,
  VersionsMessage,
} from "./protocol";
import { bytesOf } from "./protocol";
import { Replies } from "./replies";
import { Visit } from "./visit";

export interface Notice {
  text: string;
  error?: boolean;
  /** The image whose edit was refused. */
  image?: string;
  /** A move that did not fit, which the user may make again by growing or clipping. */
  misfit?: Gesture;
}

/** All that the views of one editor on this page share. */
export class Session {
  readonly connection: Connection;
  readonly outbox: Outbox;
  /** Every message. Those about one image are also in its visit's `replies`. */
  readonly replies = new Replies();
  readonly shape = new WaitingShape();
  readonly classes = new Classes((request) => this.send(request));
  readonly learning = new Learning(this);
  readonly names = signal<string[]>([]);
  readonly letters = signal<string[]>([]);
  readonly reviews = signal(new Map<string, ImageReview>());
  readonly labels = signal<string[]>([]);
  readonly status = signal<Status | undefined>(undefined);
  readonly notice = signal<Notice | undefined>(undefined);
  readonly versions = signal<Version[] | undefined>(undefined);
  /** The file, and the copies that it is in conflict with or that are offered in its place. */
  readonly rivals = signal<Version[] | undefined>(undefined);
  readonly current = signal<{ visit: Visit; outline: Outline } | undefined>(undefined);
  /** The image that was asked for and has not come yet. */
  readonly wanted = signal<number | undefined>(undefined);
  readonly index = computed(() => this.names.value.indexOf(this.current.value?.visit.image ?? ""));
  palette: string[] = [];
  /** The image of each edit that another page left, and that has now been saved. */
  private readonly recovered: string[] = [];
  private lastMove?: { token: string; gesture: Gesture };

  constructor(model: AnyModel, keeper?: Keeper) {
    this.connection = new Connection(model, (message, buffers) =>
      batch(() => this.receive(message, buffers)),
    );
    this.outbox = new Outbox(this.connection.send, keeper);
    this.replies.on<ClassesMessage>("classes", (message) => this.classes.receive(message));
  }

  /** Send a request that a feature has declared. */
  send<R extends { type: string }>(request: R, buffers?: ArrayBuffer[]) {
    this.connection.send(request as never, buffers);
  }

  /** Send a request about the image shown. The kernel drops it if it has moved on. */
  ask<R extends { type: string }>(request: R, buffers?: ArrayBuffer[]) {
    const image = this.current.peek()?.visit.image;
    if (image !== undefined) this.send({ ...request, image }, buffers);
  }

  /** The index of the image that is on its way, or else of the one shown. */
  get destination() {
    return this.wanted.value ?? this.index.value;
  }

  /** Whether the image shown, or its file, is in no state to be edited. */
  get isBlocked() {
    return this.status.value?.state === "blocked";
  }

  /** The progress letter of the image shown, given its scene. */
  letterOf(scene: Scene) {
    return this.isBlocked ? "x" : progressLetter(scene);
  }

  /** How the review of the image shown stands, given its scene. */
  reviewOf({ review, regions }: Scene): ImageReview {
    const notes = [...regions.values()].filter(({ note }) => note).length;
    return { review, notes, editedBy: this.status.value?.editedBy };
  }

  /** Make one edit and undo step. Returns its token, or says why the scene cannot be edited. */
  edit(gestures: Gesture[], label?: string): string | undefined {
    const visit = this.current.value?.visit;
    if (!visit || !gestures.length) return;
    if (this.isBlocked) {
      this.notice.value = { text: "This image cannot be edited; see above.", error: true };
      return;
    }
    const token = visit.edit(gestures, label);
    if (gestures.length === 1 && gestures[0].action === "move")
      this.lastMove = { token, gesture: gestures[0] };
    this.notice.value = undefined;
    return token;
  }

  open(index: number, region?: number) {
    const image = this.names.value[index];
    if (image === undefined) return;
    this.wanted.value = index;
    this.shape.settle(() => this.connection.send({ type: "open", image, region }));
  }

  recover(choice: Choice, name?: string) {
    const image = this.current.value?.visit.image;
    if (image) this.connection.send({ type: "recover", image, choice, name });
  }

  private receive(message: Message, buffers: DataView[]) {
    const current = this.current.value;
    const here = current?.visit.number === message.visit ? current : undefined;
    switch (message.type) {
      case "images":
        this.relist(message.names);
        this.palette = message.palette;
        void this.outbox.adopt(message.key);
        break;
      case "progress":
        if (message.letters.length === this.names.value.length)
          this.letters.value = [...message.letters];
        this.reviews.value = new Map(Object.entries(message.reviews));
        this.labels.value = [...new Set([...message.labels, ...this.labels.value])];
        this.classes.meet(message.labels);
        break;
      case "scene":
        if (!here && message.base === null) this.begin(message, message.visit, buffers[0]);
        else if (!here?.visit.update(message, buffers[0])) this.connection.resynchronize();
        break;
      case "status":
        this.status.value = message;
        this.tellOfRecovery(this.outbox.settle(message.safe));
        if (here?.visit.confirmed.value.revision !== message.revision || !this.names.value.length)
          this.connection.resynchronize();
        break;
      case "pong":
        this.outbox.resendLost(message.token, here?.visit.confirmed.value.receipts ?? {});
        break;
      case "stranded":
        this.outbox.sendScreen(message.author, message.number);
        break;
      case "no such photo":
        for (const { edit } of this.outbox.putAside(message.author).slice(0, 1)) {
          const text = `${edit.image} is gone. This browser keeps your edits until it is back.`;
          this.notice.value = { text, error: true };
        }
        break;
      case "notice": {
        const move = message.misfit === this.lastMove?.token ? this.lastMove : undefined;
        this.notice.value = { ...message, misfit: move?.gesture };
        break;
      }
      case "select":
        here?.outline.select(message.regions.map(here.visit.localId), message.reveal);
        break;
      case "versions":
      case "rivals":
        if (here) this[message.type].value = withPictures(message, buffers);
        break;
      default:
        void here?.visit.media.receive(message, buffers);
    }
    this.replies.deliver(message, buffers);
    here?.visit.replies.deliver(message, buffers);
  }

  /** Images may have come, gone or been renamed, so what is known by position goes by name. */
  private relist(names: string[]) {
    const letters = new Map(this.names.value.map((name, n) => [name, this.letters.value[n]]));
    const wanted = names.indexOf(this.names.value[this.wanted.value ?? -1]);
    this.wanted.value = wanted < 0 ? undefined : wanted;
    this.letters.value = names.map((name) => letters.get(name) ?? "n");
    this.names.value = names;
  }

  private tellOfRecovery(recovered: Queued[]) {
    if (!recovered.length) return;
    this.recovered.push(...recovered.map(({ edit }) => edit.image));
    const images = [...new Set(this.recovered)];
    const edits = this.recovered.length === 1 ? "1 edit" : `${this.recovered.length} edits`;
    const where = images.length === 1 ? images[0] : `${images.length} images`;
    if (!this.notice.value?.error)
      this.notice.value = { text: `Recovered ${edits} to ${where} from this browser.` };
    this.connection.send({ type: "progress" });
  }

  private begin(message: SceneMessage, number: number, buffer?: DataView) {
    this.leave();
    const visit = new Visit(number, this.outbox, message, buffer);
    const outline = new Outline(
      visit.scene,
      message.selected.map(visit.localId),
      this.current.value?.outline,
    );
    const stop = this.reportSelection(visit, outline, message.selected);
    const stopMeeting = effect(() => this.classes.meet(namesIn(visit.scene.value)));
    this.leave = () => {
      stop();
      visit.media.release();
      stopMeeting();
      this.remember(visit);
    };
    this.current.value = { visit, outline };
    this.versions.value = this.rivals.value = undefined;
    const notice = this.notice.value;
    this.notice.value = notice?.image ? { ...notice, misfit: undefined } : undefined;
    if (this.wanted.value === this.index.value) this.wanted.value = undefined;
  }

  private leave = () => {};

  private reportSelection(visit: Visit, outline: Outline, known: number[]) {
    let reported = known.join();
    return effect(() => {
      const regions = outline.selected.value.map(({ id }) => visit.kernelId(id));
      if (regions.join() === reported || regions.some((id) => id < 0)) return;
      reported = regions.join();
      this.connection.send({ type: "select", image: visit.image, regions });
    });
  }

  /** Keep an image's progress and names in the folder's lists. */
  private remember(visit: Visit) {
    const scene = visit.scene.value;
    this.labels.value = [...new Set([...this.labels.value, ...namesIn(scene)])];
    const letters = [...this.letters.value];
    letters[this.index.value] = this.letterOf(scene);
    this.letters.value = letters;
    this.reviews.value = new Map(this.reviews.value).set(visit.image, this.reviewOf(scene));
  }
}

const withPictures = ({ versions }: VersionsMessage, buffers: DataView[]): Version[] =>
  versions.map(({ preview, ...version }) => ({
    ...version,
    picture:
      preview === null ? undefined : new Blob([bytesOf(buffers[preview])], { type: "image/jpeg" }),
  }));
