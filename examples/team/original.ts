#!/usr/bin/env node
import { randomUUID, scryptSync } from 'node:crypto';
import { confirm, input, password, select } from '@inquirer/prompts';
import { Command } from 'commander';
import { type Department, ROLES_BY_DEPARTMENT, readMembers, writeMembers } from './member-store.ts';

const program = new Command('team').description('Manage the members of a team').version('1.0.0');

function hashPassword(text: string): string {
  const salt = randomUUID();
  return `${salt}:${scryptSync(text, salt, 32).toString('hex')}`;
}

program
  .command('add [name]')
  .description('Add a member')
  .action(async (nameArgument: string | undefined) => {
    const name = nameArgument ?? (await input({ message: 'Name', required: true }));
    if (readMembers().some((member) => member.name === name)) {
      program.error(`${name} is already a member.`);
    }
    const departments = Object.keys(ROLES_BY_DEPARTMENT) as Department[];
    const department = await select({ message: 'Department', choices: departments });
    const role = await select({ message: 'Role', choices: ROLES_BY_DEPARTMENT[department] });
    const initialPassword = await password({
      message: 'Password',
      validate: (text) => text.length >= 8 || 'use at least 8 characters',
    });
    const passwordHash = hashPassword(initialPassword);
    writeMembers([...readMembers(), { name, department, role, passwordHash }]);
    console.log(`Added ${name} to ${department} as ${role}.`);
  });

program
  .command('list')
  .description('List the members')
  .option('-d, --department <name>', 'only this department')
  .action((options: { department?: string }) => {
    const members = readMembers()
      .filter(({ department }) => !options.department || department === options.department)
      .map(({ name, department, role }) => ({ name, department, role }));
    for (const { name, department, role } of members) console.log(name, department, role);
  });

program
  .command('remove <name>')
  .description('Remove a member')
  .action(async (name: string) => {
    if (!readMembers().some((member) => member.name === name)) {
      console.error(`${name} is not a member.`);
      process.exit(1);
    }
    if (!(await confirm({ message: `Remove ${name}?`, default: false }))) return;
    writeMembers(readMembers().filter((member) => member.name !== name));
    console.log(`Removed ${name}.`);
  });

await program.parseAsync();
