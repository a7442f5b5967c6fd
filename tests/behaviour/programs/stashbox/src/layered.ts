import { Cache, type Options } from "./cache.js";
import { SECOND } from "./units.js";

type Backend = { read(key: string): unknown; write?(key: string, value: unknown): void };

export class LayeredCache extends Cache {
  static promotionTtl = 30 * SECOND;
  prefix = "app:";
  writeThrough = true;
  promoted: string[] = [];
  #backend: Backend;

  constructor(backend: Backend, options: Options) {
    super({ capacity: 2, ...options });
    this.#backend = backend;
  }

  get(key: string): unknown {
    const near = super.get(key);
    if (near !== undefined) return near;
    const far = this.#backend.read(this.prefix + key);
    if (far !== undefined) {
      super.set(key, far, LayeredCache.promotionTtl);
      this.promoted.push(key);
    }
    return far;
  }

  set(key: string, value: unknown, ttl?: string | number): boolean {
    const stored = super.set(key, value, ttl);
    if (stored && this.writeThrough) {
      this.#backend.write?.(this.prefix + key, value);
    }
    return stored;
  }

  describe = (): string => `${this.id} promoted ${this.promoted.join(", ") || "nothing"}`;
}
