import fs from 'node:fs';
import path from 'node:path';
import { type Context, Failure } from 'bifocal/kit';

export const columns = ['Backlog', 'Ready', 'In Progress', 'Done'] as const;
export const labels = ['bug', 'feature', 'docs'] as const;

export interface Ticket {
  id: string;
  title: string;
  column: (typeof columns)[number];
  labels: (typeof labels)[number][];
}

/** Stores one file per ticket in the state directory, so that concurrent writers lose no ticket. */
export class Board {
  private readonly directory: string;

  constructor(ctx: Context) {
    this.directory = path.join(ctx.folders.state, 'board');
  }

  /** Returns the tickets in `column`, or in all columns, oldest first. */
  listTickets(column?: Ticket['column']): Ticket[] {
    return this.listIds()
      .map((id) => this.readTicket(id))
      .filter((ticket) => column === undefined || ticket.column === column);
  }

  getTicket(id: string): Ticket {
    if (this.listIds().includes(id)) return this.readTicket(id);
    const message = `There is no ticket ${id}.`;
    throw new Failure({ kind: 'not_found', message, retry: { command: 'board view' } });
  }

  createTicket(fields: Omit<Ticket, 'id'>): Ticket {
    for (let number = this.listIds().length + 1; ; number++) {
      const ticket = { id: `TKT-${String(number).padStart(3, '0')}`, ...fields };
      try {
        this.writeTicket(ticket, fs.linkSync);
        return ticket;
      } catch (error) {
        // `EEXIST` means that a concurrent process created this id first.
        if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      }
    }
  }

  updateTicket(ticket: Ticket): Ticket {
    this.writeTicket(ticket, fs.renameSync);
    return ticket;
  }

  private listIds(): string[] {
    const names = fs.existsSync(this.directory) ? fs.readdirSync(this.directory) : [];
    return names
      .flatMap((name) => /^TKT-\d+(?=\.json$)/.exec(name) ?? [])
      .sort((left, right) => Number(left.slice(4)) - Number(right.slice(4)));
  }

  private readTicket(id: string): Ticket {
    return JSON.parse(fs.readFileSync(path.join(this.directory, `${id}.json`), 'utf8')) as Ticket;
  }

  private writeTicket(
    ticket: Ticket,
    publishFile: (temporaryFile: string, file: string) => void,
  ): void {
    fs.mkdirSync(this.directory, { recursive: true, mode: 0o700 });
    const temporaryFile = path.join(this.directory, `temporary-${process.pid}`);
    try {
      fs.writeFileSync(temporaryFile, JSON.stringify(ticket));
      publishFile(temporaryFile, path.join(this.directory, `${ticket.id}.json`));
    } finally {
      fs.rmSync(temporaryFile, { force: true });
    }
  }
}
