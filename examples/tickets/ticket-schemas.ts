import * as v from 'valibot';
import { columns, labels } from './board.ts';

export const Ticket = v.object({
  id: v.string(),
  title: v.string(),
  column: v.picklist(columns),
  labels: v.array(v.picklist(labels)),
});

export const TicketList = v.object({ tickets: v.array(Ticket) });

export const TicketOrEmptyList = v.union([Ticket, TicketList]);

export const Board = v.object({
  columns: v.array(v.object({ name: v.picklist(columns), tickets: v.array(Ticket) })),
});
