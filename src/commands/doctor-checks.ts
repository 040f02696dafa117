/** The `doctor` checks, of the directories that reading large files and pipes depends on. */
import { mkdirSync, mkdtempSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Context, DoctorCheckResult } from 'bifocal/kit';
import { formatByteSize } from './shared/render-listing.ts';

/** Writes a file, because permissions do not reveal a full or read-only file system. */
function probeDirectory(directory: string): string {
  const probe = mkdtempSync(join(directory, 'bifocal-'));
  try {
    writeFileSync(join(probe, 'probe'), 'probe');
  } finally {
    rmSync(probe, { recursive: true, force: true });
  }
  const { bavail, bsize } = statfsSync(directory);
  return `${directory} is writable, with ${formatByteSize(bavail * bsize)} free.`;
}

function runCheck(probe: () => string, consequence: string): DoctorCheckResult {
  try {
    return { ok: true, message: probe() };
  } catch (error) {
    return { ok: false, message: `${(error as Error).message}. ${consequence}` };
  }
}

export function checkCacheDirectory({ folders }: Context): DoctorCheckResult {
  return runCheck(() => {
    mkdirSync(folders.cache, { recursive: true, mode: 0o700 });
    return probeDirectory(folders.cache);
  }, 'A large file will be scanned again for each query. Set XDG_CACHE_HOME to a writable directory.');
}

export function checkTemporaryDirectory(): DoctorCheckResult {
  return runCheck(
    () => probeDirectory(tmpdir()),
    'Large pipes and gzip files cannot be read. Set TMPDIR to a writable directory with free space.',
  );
}
