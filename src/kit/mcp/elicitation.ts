/**
 * Presents prompts and approvals to the user through MCP elicitation. Each ends the tool call, and
 * the response restarts it with additional inputs, like a command-line retry. An approval consists
 * of the flag and the digest of the displayed plan, so a changed plan requires a new approval.
 */

import { randomUUID } from 'node:crypto';
import {
  type ElicitRequestFormParams,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
} from '@modelcontextprotocol/server';
import { getCommandFields, getImpliedOptions } from '../define/built-in-options.ts';
import type { Inputs } from '../define/definition-types.ts';
import { createUsageError, Failure } from '../failure.ts';
import type { Prompt } from '../interact/needs-input.ts';
import { formatIndentedJson } from '../present/format-json.ts';
import type { ErrorDocument } from '../run/invocation.ts';
import type { ToolCallConverter } from './tool-call-converter.ts';
import { createFieldSchema, type ToolDefinition } from './tool-definitions.ts';

const MAX_PENDING_ELICITATION_COUNT = 100;
const MAX_PLAN_LENGTH = 8000;

type FormContent = Readonly<Record<string, unknown>>;

interface PendingElicitation {
  /** The serialized tool name and arguments. A response is valid only for the same call. */
  callKey: string;
  /** The inputs that the user has supplied in earlier elicitations of this call. */
  userInputs: Inputs;
  /** Converts the submitted form to inputs. Returns undefined if the user declined. */
  parseContent(content: FormContent): Inputs | undefined;
}

type Form = Pick<ElicitRequestFormParams, 'message' | 'requestedSchema'>;

function createForm(message: string, properties: Record<string, object>, required: string[]): Form {
  const requestedSchema = JSON.parse(JSON.stringify({ type: 'object', properties, required }));
  return { message, requestedSchema };
}

function createPropertySchema(prompt: Prompt, { command }: ToolDefinition): object {
  const { type, name, message: title } = prompt;
  const choices = prompt.choices?.map((choice) => ({ const: choice.value, title: choice.name }));
  const common = { title, default: prompt.default };
  if (type === 'confirm') return { type: 'boolean', ...common };
  if (type === 'list') return { type: 'string', oneOf: choices, ...common };
  if (type === 'checkbox') return { type: 'array', items: { anyOf: choices }, ...common };
  const field = getCommandFields(command)[name];
  return {
    ...(field && !field.many
      ? { ...createFieldSchema(field), ...common }
      : { type: 'string', title }),
  };
}

function createPromptForm(prompts: Prompt[], definition: ToolDefinition): Form {
  return createForm(
    prompts.map(({ message }) => message).join(' '),
    Object.fromEntries(
      prompts.map((prompt) => [prompt.name, createPropertySchema(prompt, definition)]),
    ),
    prompts.filter((prompt) => prompt.default === undefined).map(({ name }) => name),
  );
}

function createApprovalForm({ error }: ErrorDocument, { tool }: ToolDefinition): Form {
  const plan = formatIndentedJson(error.details ?? {});
  const excessLength = plan.length - MAX_PLAN_LENGTH;
  const planText =
    excessLength > 0
      ? `${plan.slice(0, MAX_PLAN_LENGTH)}\n(and ${excessLength} more characters)`
      : plan;
  const approve = { type: 'boolean', title: 'Go ahead?', default: false };
  return createForm(`${tool.name}: ${error.message}\n${planText}`, { approve }, ['approve']);
}

export class ElicitationManager {
  /** Keyed by a random single-use token. */
  private readonly pending = new Map<string, PendingElicitation>();

  constructor(private readonly converter: ToolCallConverter) {}

  /**
   * Creates the elicitation for `failure`. Returns undefined if it is neither a prompt nor an
   * approval, or if it prompts for a secret, which a form must not do.
   */
  createElicitation(
    failure: ErrorDocument,
    definition: ToolDefinition,
    call: Pick<PendingElicitation, 'callKey' | 'userInputs'>,
  ): InputRequiredResult | undefined {
    const { kind, retryArgv } = failure.error;
    if (kind === 'needs_approval' && retryArgv) {
      const impliedOptions = getImpliedOptions(definition.command);
      const flags = Object.entries(this.converter.parseArgv(retryArgv).providedInputs).filter(
        ([key]) => impliedOptions[key],
      );
      const approval = Object.fromEntries(flags) as Inputs;
      return this.registerElicitation(createApprovalForm(failure, definition), {
        ...call,
        parseContent: ({ approve }) => (approve === true ? approval : undefined),
      });
    }
    const prompts = kind === 'needs_input' ? (failure.prompts as Prompt[] | undefined) : undefined;
    const fields = getCommandFields(definition.command);
    if (!prompts || prompts.some(({ name, type }) => type === 'password' || fields[name]?.secret))
      return undefined;
    const parseContent = (content: FormContent): Inputs =>
      Object.assign(
        {},
        ...prompts.map((prompt) => this.getAnswerInputs(prompt, content[prompt.name], definition)),
      );
    return this.registerElicitation(createPromptForm(prompts, definition), {
      ...call,
      parseContent,
    });
  }

  /** Returns all inputs that the user has supplied for the call. Throws if the user declined. */
  resolveResponse(
    token: string,
    callKey: string,
    responses: Record<string, unknown> | undefined,
  ): Inputs {
    const elicitation = this.pending.get(token);
    this.pending.delete(token);
    if (elicitation?.callKey !== callKey) {
      throw createUsageError(
        'unknown_question',
        'requestState matches no pending elicitation. Call the tool again.',
      );
    }
    const response = inputResponse(responses, 'answer');
    const content = response.kind === 'elicit' && response.action === 'accept' && response.content;
    const inputs = content && elicitation.parseContent(content);
    if (!inputs) {
      throw new Failure({
        kind: 'interrupted',
        code: 'declined',
        message: 'The human declined.',
        agent: 'Do not try again unless they ask.',
      });
    }
    return { ...elicitation.userInputs, ...inputs };
  }

  /** A choice can set inputs other than `name`, so they are parsed from the choice's `argv`. */
  private getAnswerInputs(
    { name, choices }: Prompt,
    answer: unknown,
    definition: ToolDefinition,
  ): object {
    const selected = choices?.find(({ value }) => value === answer);
    const call = selected && this.converter.toToolCall(selected.argv);
    if (selected && call?.name === definition.tool.name)
      return this.converter.parseArgv(selected.argv).providedInputs;
    return answer === undefined ? {} : { [name]: answer };
  }

  private registerElicitation(form: Form, elicitation: PendingElicitation): InputRequiredResult {
    const requestState = randomUUID();
    this.pending.set(requestState, elicitation);
    for (const oldestToken of this.pending.keys()) {
      if (this.pending.size > MAX_PENDING_ELICITATION_COUNT) this.pending.delete(oldestToken);
    }
    return inputRequired({ inputRequests: { answer: inputRequired.elicit(form) }, requestState });
  }
}
