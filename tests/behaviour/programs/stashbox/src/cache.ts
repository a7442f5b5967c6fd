import { Emitter } from "./emitter.js";
import { CacheError, Reason } from "./errors.js";
import { MINUTE, clamp, parseDuration, percent, sizeOf } from "./units.js";

const MAX_KEY_LENGTH = 12;
const MAX_CAPACITY = 50;

type Entry = { value: unknown; bytes: number; expiresAt: number };
export type Options = { capacity?: number; maxBytes?: number; now(): number };

export class Cache extends Emitter {
  static #created = 0;
  static defaults = { capacity: 3, maxBytes: 64, ttl: 2 * MINUTE };

  readonly id = `cache-${++Cache.#created}`;
  hits = 0;
  misses = 0;
  capacity: number;
  #entries = new Map<string, Entry>();
  #bytes = 0;
  #options: Options;

  constructor(options: Options) {
    super();
    this.capacity = clamp(options.capacity ?? Cache.defaults.capacity, MAX_CAPACITY);
    this.#options = options;
  }

  static normalizeKey(key: string): string {
    const normal = key.trim().toLowerCase();
    if (normal === "" || normal.length > MAX_KEY_LENGTH) {
      throw new CacheError("E_KEY", `a key needs 1 to ${MAX_KEY_LENGTH} characters`);
    }
    return normal;
  }

  get stats() {
    const hitRate = percent(this.hits, this.hits + this.misses);
    return { size: this.#entries.size, bytes: this.#bytes, hitRate };
  }

  set(key: string, value: unknown, ttl: string | number = Cache.defaults.ttl): boolean {
    const name = Cache.normalizeKey(key);
    const bytes = sizeOf(value);
    const maxBytes = this.#options.maxBytes || Cache.defaults.maxBytes;
    if (bytes > maxBytes) {
      this.emit("rejected", name, bytes);
      return false;
    }
    const expiresAt = this.#options.now() + parseDuration(ttl);
    this.#drop(name, Reason.Deleted);
    this.#entries.set(name, { value, bytes, expiresAt });
    this.#bytes += bytes;
    while (this.#entries.size > this.capacity || this.#bytes > maxBytes) {
      const [oldest] = this.#entries.keys();
      this.#drop(oldest, Reason.Evicted);
    }
    this.emit("stored", name);
    return true;
  }

  get(key: string): unknown {
    const name = Cache.normalizeKey(key);
    const entry = this.#entries.get(name);
    if (entry && !this.#isStale(entry)) {
      this.hits++;
      this.#entries.delete(name);
      this.#entries.set(name, entry);
      return entry.value;
    }
    this.misses++;
    this.#drop(name, Reason.Expired);
    return undefined;
  }

  delete(key: string): boolean {
    return this.#drop(Cache.normalizeKey(key), Reason.Deleted);
  }

  prune(): number {
    let removed = 0;
    this.#entries.forEach((entry, name) => {
      if (this.#isStale(entry) && this.#drop(name, Reason.Expired)) removed += 1;
    });
    return removed;
  }

  #isStale(entry: Entry): boolean {
    return entry.expiresAt <= this.#options.now();
  }

  #drop(name: string, reason: Reason): boolean {
    const entry = this.#entries.get(name);
    if (entry === undefined) return false;
    this.#entries.delete(name);
    this.#bytes -= entry.bytes;
    this.emit("removed", name, reason);
    return true;
  }
}
