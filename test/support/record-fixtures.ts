/** Returns `count` JSON records of about 100 bytes each, with ids from 0. */
export function createRecords(count: number, tag = 'a'): string[] {
  const tagMember = `"tag":${JSON.stringify(tag)}`;
  const constantMembers = `"tags":["x","y"],"note":"${'z'.repeat(40)}"`;
  return Array.from(
    { length: count },
    (_, id) => `{"id":${id},${tagMember},"name":"né ${id}",${constantMembers}}`,
  );
}

export function createRecordArray(count: number, tag = 'a'): string {
  return `{"items":[\n${createRecords(count, tag).join(',\n')}\n]}\n`;
}

/** A record count at which piped or gzip input is spooled to a temporary file. */
export const SPOOLED_RECORD_COUNT = 140_000;

/** Waits until a newly written file is old enough for its index to be cached. */
export function waitUntilCacheable(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, 60));
}
