#!/usr/bin/env node
import { choice, command, group, program, service, string } from 'bifocal/kit';
import { Board, columns, labels, type Ticket } from './board.ts';

const loadSchemas = (): Promise<typeof import('./ticket-schemas.ts')> =>
  import('./ticket-schemas.ts');
const loadTicketSchema = async () => (await loadSchemas()).Ticket;

function toChoice({ id, title }: Ticket): { name: string; value: string } {
  return { name: `${id} - ${title}`, value: id };
}

const create = command({
  summary: 'Add a ticket',
  examples: [{ summary: 'Without prompts', args: ['--title', 'Fix login', '--column', 'Ready'] }],
  options: {
    title: string({
      ask: 'What is the title?',
      validate: (title) => (title.trim() ? undefined : 'it is empty'),
    }),
    column: choice({ ask: 'Which column?', choices: columns }),
    label: choice({
      ask: 'Which labels?',
      choices: labels,
      many: true,
      default: [],
    }),
  },
  output: loadTicketSchema,
  run: ({ title, column, label }, ctx) =>
    new Board(ctx).createTicket({ title, column, labels: [...new Set(label)] }),
});

const show = command({
  summary: 'Show a ticket',
  readOnly: true,
  errors: ['not_found', 'needs_input'],
  positionals: { ticket: string({ summary: 'Its id, such as TKT-001' }) },
  output: loadTicketSchema,
  async run({ ticket }, ctx) {
    const board = new Board(ctx);
    if (ticket !== undefined) return board.getTicket(ticket);
    const choices = board.listTickets().map(toChoice);
    return board.getTicket(
      await ctx.ask({ type: 'list', name: 'ticket', message: 'Which ticket?', choices }),
    );
  },
});

const move = command({
  summary: 'Move a ticket to another column',
  errors: ['not_found'],
  positionals: {
    ticket: choice({
      ask: 'Which ticket?',
      choices: (_inputs, ctx) => new Board(ctx).listTickets().map(toChoice),
    }),
  },
  options: { column: choice({ ask: 'To which column?', choices: columns }) },
  output: loadTicketSchema,
  run({ ticket, column }, ctx) {
    const board = new Board(ctx);
    return board.updateTicket({ ...board.getTicket(ticket), column });
  },
});

const list = command({
  summary: 'Pick a ticket from a list, and show it',
  examples: [{ summary: 'What is ready to start', args: ['--column', 'Ready'] }],
  readOnly: true,
  errors: ['not_found', 'needs_input'],
  options: {
    column: choice({ summary: 'Only this column', choices: columns }),
    ticket: string({ summary: 'The id of the ticket to show' }),
  },
  output: async () => (await loadSchemas()).TicketOrEmptyList,
  async run({ column }, ctx) {
    const board = new Board(ctx);
    const tickets = board.listTickets(column);
    if (tickets.length === 0) return { tickets };
    const choices = tickets.map((ticket) => ({
      ...toChoice(ticket),
      call: { command: 'ticket show', with: { ticket: ticket.id } },
    }));
    return board.getTicket(
      await ctx.ask({ type: 'list', name: 'ticket', message: 'Which ticket?', choices }),
    );
  },
});

const status = command({
  summary: 'List the tickets that are in progress',
  examples: [{ summary: 'The current work', args: [] }],
  readOnly: true,
  output: async () => (await loadSchemas()).TicketList,
  run: (_inputs, ctx) => ({ tickets: new Board(ctx).listTickets('In Progress') }),
});

const view = command({
  summary: 'Show every column and its tickets',
  examples: [{ summary: 'The whole board', args: [] }],
  readOnly: true,
  output: async () => (await loadSchemas()).Board,
  run(_inputs, ctx) {
    const allTickets = new Board(ctx).listTickets();
    return {
      columns: columns.map((name) => ({
        name,
        tickets: allTickets.filter(({ column }) => column === name),
      })),
    };
  },
  present: (board, view) =>
    board.columns
      .flatMap(({ name, tickets }) => [
        view.paint.bold(`${name} (${tickets.length})`),
        ...tickets.map(({ id, title }) => `  ${view.paint.cyan(id)}  ${view.escape(title)}`),
      ])
      .join('\n'),
});

program({
  name: 'tickets',
  version: '1.0.0',
  summary: 'A board of tickets',
  convention: service,
  commands: {
    ticket: group({ summary: 'Work with tickets', commands: { create, list, show, move } }),
    board: group({ summary: 'Work with the board', commands: { view } }),
    work: group({ summary: 'Report on current work', commands: { status } }),
  },
}).main();
