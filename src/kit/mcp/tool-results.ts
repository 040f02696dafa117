import type { CallToolResult } from '@modelcontextprotocol/server';
import { loadSchema } from '../define/handler-result.ts';
import type { Prompt } from '../interact/needs-input.ts';
import type { ErrorDocument } from '../run/invocation.ts';
import { createTooLargeError } from '../run/invoke.ts';
import type { ToolCallConverter } from './tool-call-converter.ts';
import type { ToolDefinition } from './tool-definitions.ts';
import { MAX_TOOL_OUTPUT_BYTES, type ToolOutcome } from './tool-messages.ts';

function getSignificantDigits(literal: string): string {
  return literal.replace(/e.*|[-.]/gi, '').replace(/^0+|0+$/g, '');
}

/**
 * Whether converting `literal` to a double preserves its digits. A fraction of up to 17 digits may
 * be a longer representation of the same double.
 */
function isExactAsDouble(literal: string): boolean {
  const [digits, value] = [getSignificantDigits(literal), Number(literal)];
  const isLongRepresentation = !Number.isInteger(value) && digits.length <= 17;
  return (
    digits ===
    getSignificantDigits(isLongRepresentation ? value.toPrecision(digits.length) : String(value))
  );
}

/** Converts each number literal in `json` that a double cannot represent to a string. */
function quoteInexactNumbers(json: string): string {
  return json.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (token) =>
    token[0] === '"' || isExactAsDouble(token) ? token : `"${token}"`,
  );
}

/**
 * Parses `json`. The MCP libraries would round a high-precision number, so it becomes a string
 * unless the output schema requires a number.
 */
async function parseResultJson(json: string, { command }: ToolDefinition): Promise<unknown> {
  const exactJson = quoteInexactNumbers(json);
  const data: unknown = JSON.parse(exactJson);
  if (exactJson === json || !command.output) return data;
  const { validate } = (await loadSchema(command.output))['~standard'];
  const rounded: unknown = JSON.parse(json);
  const shouldUseNumbers = (await validate(data)).issues && !(await validate(rounded)).issues;
  return shouldUseNumbers ? rounded : data;
}

async function createStructuredContent(
  text: string,
  { form }: ToolOutcome,
  definition: ToolDefinition,
): Promise<object> {
  if (form === 'text') return { text };
  if (form === 'json-lines') {
    const lines = text.split('\n').filter(Boolean);
    return { items: await Promise.all(lines.map((line) => parseResultJson(line, definition))) };
  }
  const result = await parseResultJson(text, definition);
  return typeof result === 'object' && result && !Array.isArray(result) ? result : { result };
}

/**
 * Serializes `document` with arrays and strings truncated in proportion to `maxItemCount`. A
 * command line is either complete or omitted.
 */
function serializeTruncated(document: object, maxItemCount: number): string {
  return JSON.stringify({ ...document, truncated: true }, (key, value: unknown) => {
    const isCommandLine = /^(argv|command|retry|afterwards|\w+Argv)$/.test(key);
    if (isCommandLine)
      return JSON.stringify(value ?? '').length > maxItemCount * 200 + 500 ? undefined : value;
    if (Array.isArray(value)) return value.slice(0, maxItemCount);
    if (typeof value === 'string') return value.slice(0, maxItemCount * 100 + 500);
    return maxItemCount === 0 && (key === 'details' || key === 'plan') ? {} : value;
  });
}

/**
 * Serializes an error or a plan. They cannot be paginated, so they are truncated to
 * `MAX_TOOL_OUTPUT_BYTES`.
 */
function serializeWithinLimit(document: object, converter: ToolCallConverter): string {
  let text = converter.addToolCalls(JSON.stringify(document));
  for (const maxItemCount of [100, 30, 10, 3, 0]) {
    if (Buffer.byteLength(text) > MAX_TOOL_OUTPUT_BYTES)
      text = converter.addToolCalls(serializeTruncated(document, maxItemCount));
  }
  return text;
}

export async function createToolResult(
  outcome: ToolOutcome,
  definition: ToolDefinition,
  converter: ToolCallConverter,
): Promise<CallToolResult> {
  const { form, output, warnings } = outcome;
  // A separate item, so that the result keeps its schema.
  const warningContent = warnings
    ? [{ type: 'text', text: serializeWithinLimit({ warnings }, converter) } as const]
    : [];
  let outputText = form === 'json' ? output.trimEnd() : output;
  // Only a dry run can exceed the limit here.
  if (Buffer.byteLength(outputText) > MAX_TOOL_OUTPUT_BYTES) {
    if (form !== 'json') throw createTooLargeError(MAX_TOOL_OUTPUT_BYTES, true);
    outputText = serializeWithinLimit(JSON.parse(quoteInexactNumbers(outputText)), converter);
  }
  // A result without a schema may be user data, whose argv fields must not be converted.
  if (!definition.command.output)
    return { content: [{ type: 'text', text: outputText }, ...warningContent] };
  const textWithCalls = form === 'text' ? outputText : converter.addToolCalls(outputText);
  const text =
    Buffer.byteLength(textWithCalls) > MAX_TOOL_OUTPUT_BYTES ? outputText : textWithCalls;
  const structuredContent = (await createStructuredContent(text, outcome, definition)) as Record<
    string,
    unknown
  >;
  return { content: [{ type: 'text', text }, ...warningContent], structuredContent };
}

/** Returns the `agent` instruction for MCP. The default instructions refer to command lines. */
function getToolInstruction({ error, prompt }: ErrorDocument): string | undefined {
  if (error.kind === 'needs_approval') {
    return 'Only the human can approve this. Show them the plan in details, and the retry, which they can run in a terminal.';
  }
  if (error.kind === 'needs_login')
    return 'Ask the human to run the retry in a terminal. Then call again.';
  const { type, name, env } = (prompt ?? {}) as Partial<Prompt>;
  if (type === 'password') {
    const alternative = env ? `, or to start this server with ${env} set` : '';
    return `A tool takes no secret. Ask the human to run details.argv in a terminal${alternative}.`;
  }
  if (type)
    return `Call again with the answer as '${name}', or make the call of one of prompt.choices.`;
  return error.agent?.replace(
    /\b([Rr])un the retry\b/,
    (_, initial) => `${initial === 'R' ? 'M' : 'm'}ake retryCall`,
  );
}

export function createToolErrorResult(
  failure: ErrorDocument,
  converter: ToolCallConverter,
): CallToolResult {
  const document = { ...failure, error: { ...failure.error, agent: getToolInstruction(failure) } };
  return {
    isError: true,
    content: [{ type: 'text', text: serializeWithinLimit(document, converter) }],
  };
}
