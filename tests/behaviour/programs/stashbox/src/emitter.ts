type Listener = (...details: unknown[]) => void;

export class Emitter {
  static maxListeners = 2;
  #listeners = new Map<string, Listener[]>();

  on(event: string, listener: Listener): () => void {
    const listeners = this.#listeners.get(event) ?? [];
    if (listeners.length >= Emitter.maxListeners) {
      console.warn(`possible listener leak on "${event}"`, listeners.length);
    }
    this.#listeners.set(event, [...listeners, listener]);
    return () => {
      const others = this.#listeners.get(event)!.filter((each) => each !== listener);
      this.#listeners.set(event, others);
    };
  }

  emit(event: string, ...details: unknown[]): void {
    for (const listener of this.#listeners.get(event) ?? []) {
      try {
        listener(...details);
      } catch (error) {
        console.error("listener failed", event, error);
      }
    }
  }
}

export interface Emitter {
  once(event: string, listener: Listener): void;
}

Emitter.prototype.once = function (this: Emitter, event: string, listener: Listener) {
  const stop = this.on(event, (...details) => {
    stop();
    listener(...details);
  });
};
