// The state of one view at one address. Another address gets another visit, so a late answer can
// reach neither another camera nor another filter.

import { Failure, repeat, request } from "./request.js";
import { update } from "./state.js";

export class Visit {
  #ending = new AbortController();
  signal = this.#ending.signal;
  /** What went wrong with each piece of work, by its name. */
  errors = {};
  busy = {};

  constructor(view, address) {
    this.view = view;
    this.address = address;
    this.query = Object.fromEntries(new URLSearchParams(address.split("?")[1]));
  }

  set(changes) {
    Object.assign(this, changes);
    update();
  }

  async get(path, query, options) {
    return (await request(path, query, { signal: this.signal, ...options })).body;
  }

  /** Runs `work`, unless work of that name is still running, and keeps its failure to be shown. */
  async attempt(name, work) {
    if (this.busy[name]) return;
    this.busy[name] = true;
    update();
    try {
      await work();
      this.errors[name] = null;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.errors[name] = error;
    } finally {
      this.busy[name] = false;
      update();
    }
  }

  follow(name, milliseconds, work) {
    repeat(this.signal, milliseconds, () => this.attempt(name, work));
  }

  /** Fetches a picture, as an address for an `img`. */
  async loadPicture(path, query) {
    const blob = await this.get(path, query);
    if (this.signal.aborted) return;
    URL.revokeObjectURL(this.picture);
    this.picture = URL.createObjectURL(blob);
  }

  end() {
    this.#ending.abort();
    URL.revokeObjectURL(this.picture);
  }
}
