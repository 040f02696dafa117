import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const MEMBERS_FILE = 'team.json';

export const ROLES_BY_DEPARTMENT = {
  engineering: ['developer', 'reviewer'],
  support: ['agent', 'manager'],
};

export type Department = keyof typeof ROLES_BY_DEPARTMENT;

export interface Member {
  name: string;
  department: Department;
  role: string;
  passwordHash: string;
}

export function readMembers(): Member[] {
  return existsSync(MEMBERS_FILE) ? JSON.parse(readFileSync(MEMBERS_FILE, 'utf8')) : [];
}

export function writeMembers(members: readonly Member[]): void {
  writeFileSync(MEMBERS_FILE, `${JSON.stringify(members, null, 2)}\n`, { mode: 0o600 });
}
