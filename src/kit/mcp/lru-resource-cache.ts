import type { ResourceLifecycle } from '../define/runtime-types.ts';
import type { ResourceCache } from '../run/invocation.ts';

const MAX_RESOURCE_COUNT = 8;
const MAX_TOTAL_BYTES = 512 * 1024 * 1024;
const IDLE_TIMEOUT_MS = 10 * 60 * 1000;

interface CacheEntry {
  value: unknown;
  bytes: number;
  timer: NodeJS.Timeout;
  close(): void;
}

/**
 * Returns false if `callback` returns false or throws. An error in one call's callback must not
 * fail another call.
 */
function tryCallback(callback: () => unknown): boolean {
  try {
    return callback() !== false;
  } catch {
    return false;
  }
}

/** An LRU cache of `ctx.keep` resources, bounded by count, total size and idle time. */
export class LruResourceCache implements ResourceCache {
  /** In least recently used order. */
  private readonly entries = new Map<string, CacheEntry>();

  take<T>(key: string, lifecycle: ResourceLifecycle<T>): T | undefined {
    const entry = this.remove(key);
    if (!entry) return undefined;
    if (tryCallback(() => lifecycle.isValid?.(entry.value as T))) return entry.value as T;
    tryCallback(entry.close);
    return undefined;
  }

  put<T>(key: string, value: T, lifecycle: ResourceLifecycle<T>): void {
    this.evict(key);
    this.entries.set(key, {
      value,
      bytes: lifecycle.bytes?.(value) ?? 0,
      timer: setTimeout(() => this.evict(key), IDLE_TIMEOUT_MS).unref(),
      close: () => lifecycle.close?.(value),
    });
    for (const oldestKey of this.entries.keys()) if (this.isOverCapacity) this.evict(oldestKey);
  }

  clear(): void {
    for (const key of this.entries.keys()) this.evict(key);
  }

  private get isOverCapacity(): boolean {
    const bytes = [...this.entries.values()].reduce((sum, entry) => sum + entry.bytes, 0);
    return this.entries.size > MAX_RESOURCE_COUNT || bytes > MAX_TOTAL_BYTES;
  }

  private remove(key: string): CacheEntry | undefined {
    const entry = this.entries.get(key);
    clearTimeout(entry?.timer);
    this.entries.delete(key);
    return entry;
  }

  private evict(key: string): void {
    const entry = this.remove(key);
    if (entry) tryCallback(entry.close);
  }
}
