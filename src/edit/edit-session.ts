/** The pipeline of every edit: prepare each file, obtain one approval, and save all files. */
import { Fault } from '../errors.ts';
import { openSource } from '../source/open.ts';
import type { SourceOptions } from '../source/read-options.ts';
import type { Source } from '../source/source.ts';
import { type EditOperation, prepareTransaction } from './edit-operations.ts';
import { createUsageError } from './edit-request.ts';
import { getApprovalReason } from './edit-result.ts';
import type { TextStore } from './piece-table.ts';
import type { EditTransaction } from './transaction.ts';

export interface SessionOptions<Plan> {
  /** Registers a cleanup function that runs if the process exits during the edit. */
  onExit?(cleanUp: () => void): unknown;
  /** Returns the plan without writing a file. */
  dryRun?: boolean | undefined;
  /**
   * Approves an edit that needs it: true, or a function that throws to reject the plan. If omitted,
   * such an edit throws `needs_approval`.
   */
  approve?: boolean | ((plan: Plan, reason: string) => void | Promise<void>) | undefined;
}

type Transactions = readonly EditTransaction[];

export class EditSession<Plan extends object> {
  private readonly resources = new Set<Source | EditTransaction>();

  /** Without `openOptions`, the caller owns the source, and a concurrent edit is a `conflict`. */
  constructor(
    private readonly operation: EditOperation,
    private readonly createPlan: (transactions: Transactions) => Promise<Plan>,
    private readonly options: SessionOptions<Plan>,
    private readonly openOptions?: SourceOptions,
  ) {}

  /** The source stays open until `release` or `close`. */
  async openFile(file: string, openOptions = this.openOptions): Promise<Source> {
    const source = await openSource(file, openOptions);
    this.resources.add(source);
    return source;
  }

  /** If `isOnlyFile`, a streamed edit may take the file's lock and write while it is prepared. */
  async prepareSource(source: Source, isOnlyFile = false): Promise<EditTransaction> {
    if (!source.input.file && !this.options.dryRun) {
      throw createUsageError(
        'not_a_file',
        `${source.file} is not a regular file. Pass it on standard input.`,
      );
    }
    const openStagedText = async (): Promise<TextStore | undefined> =>
      (await import('./save-transactions.ts')).tryStageText(source, this.options);
    const transaction = await prepareTransaction(
      source,
      this.operation,
      isOnlyFile && !this.options.dryRun ? openStagedText : undefined,
    );
    this.resources.add(transaction);
    return transaction;
  }

  /** Each of `transactions` has changes. Returns the transactions that were saved. */
  async saveAll(transactions: Transactions): Promise<Transactions> {
    if (transactions.length === 0) return transactions;
    const neededApproval = await this.obtainApproval(transactions);
    const { saveTransactions } = await import('./save-transactions.ts');
    // An edit that required approval is not repeated, because its plan could differ.
    const canRepeat = this.openOptions !== undefined && !neededApproval;
    return saveTransactions(transactions, {
      onExit: (cleanUp) => this.options.onExit?.(cleanUp),
      repeatEdit: canRepeat ? (stale) => this.repeatEdit(stale) : undefined,
    });
  }

  release(...resources: Array<Source | EditTransaction>): void {
    for (const resource of resources) if (this.resources.delete(resource)) resource.close();
  }

  close(): void {
    for (const resource of this.resources) this.release(resource);
  }

  private async repeatEdit(stale: EditTransaction): Promise<EditTransaction> {
    this.release(stale, stale.original);
    // The first attempt has reported the warnings.
    const openOptions = Object.create(this.openOptions ?? {}, { onWarning: { value: undefined } });
    const transaction = await this.prepareSource(
      await this.openFile(stale.original.file, openOptions),
    );
    await this.obtainApproval([transaction]);
    return transaction;
  }

  /** Returns false if `transactions` need no approval. */
  private async obtainApproval(transactions: Transactions): Promise<boolean> {
    const { approve } = this.options;
    const reason = getApprovalReason(transactions);
    if (reason === undefined || approve === true) return reason !== undefined;
    const plan = await this.createPlan(transactions);
    if (!approve) {
      const details = Object.fromEntries(Object.entries(plan));
      throw new Fault({ kind: 'needs_approval', code: 'needs_approval', message: reason, details });
    }
    await approve(plan, reason);
    return true;
  }
}
