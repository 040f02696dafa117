import type { Tool } from '@modelcontextprotocol/server';
import { getStaticChoices, parseFieldValue } from '../argv/field-values.ts';
import { findClosestMatch, formatSuggestion } from '../argv/usage-errors.ts';
import { DryRun } from '../built-in-schemas.ts';
import { type JsonSchema, loadJsonSchema } from '../contract/load-json-schema.ts';
import { getImpliedOptions, globalOptions } from '../define/built-in-options.ts';
import { listCommands } from '../define/command-lookup.ts';
import { isTool } from '../define/define-command.ts';
import type {
  AgentGuide,
  Command,
  Field,
  Fields,
  FieldType,
  Inputs,
  Program,
} from '../define/definition-types.ts';
import { createUsageError } from '../failure.ts';
import { getOutputFormats } from '../present/describe-command.ts';
import { assertValidInput } from '../run/resolve-inputs.ts';
import type { ToolRequest } from './tool-messages.ts';

/** A command and its MCP tool description. */
export interface ToolDefinition {
  /** The command name. The tool name is `tool.name`. */
  name: string;
  command: Command;
  parameters: Fields;
  tool: Tool;
}

type CompactToolSettings = NonNullable<AgentGuide['compactTools']>;

const JSON_TYPES: Readonly<Record<FieldType, string>> = {
  flag: 'boolean',
  string: 'string',
  choice: 'string',
  integer: 'integer',
  bytes: 'integer',
  duration: 'number',
};

const UNIT_DESCRIPTIONS: Partial<Record<FieldType, string>> = {
  bytes: 'In bytes',
  duration: 'In seconds',
};

const COMMON_PARAMETERS: Fields = {
  cwd: globalOptions.cwd,
  timeout: { ...globalOptions.timeout, summary: 'Timeout of the entire call' },
};

/** Omits approval flags, plan digests, secrets and server options, which a model must not supply. */
function getToolParameters({ serverOptions }: Program, command: Command): Fields {
  const declaredFields = { ...command.positionals, ...command.options };
  const fields = {
    ...declaredFields,
    ...(command.approval && { dryRun: getImpliedOptions(command).dryRun as Field }),
    ...(command.detail && { verbose: globalOptions.verbose }),
    ...COMMON_PARAMETERS,
    ...declaredFields,
  };
  return Object.fromEntries(
    Object.entries(fields).filter(
      ([name, field]) => !field.secret && !field.hidden && !serverOptions?.fields[name],
    ),
  );
}

export function createFieldSchema(field: Field): JsonSchema {
  const { type, min: minimum, max: maximum } = field;
  const itemSchema = { type: JSON_TYPES[type], enum: getStaticChoices(field), minimum, maximum };
  const description = [field.summary ?? field.ask, UNIT_DESCRIPTIONS[type]]
    .filter(Boolean)
    .join('. ');
  return {
    ...(field.many ? { type: 'array', items: itemSchema } : itemSchema),
    description: description || undefined,
    default: field.default,
  };
}

function wrapInObjectSchema(key: string, schema: JsonSchema): JsonSchema {
  return { type: 'object', properties: { [key]: schema }, required: [key] };
}

/**
 * Structured content must be an object, so text is wrapped as `{text}`, a stream as `{items}`, and
 * any other non-object as `{result}`.
 */
async function createOutputSchema(command: Command): Promise<JsonSchema | undefined> {
  if (!command.output) return undefined;
  const { $defs, ...resultSchema } = await loadJsonSchema(command.output);
  const isObject = (schema: JsonSchema): boolean =>
    (schema.anyOf ?? schema.oneOf ?? schema.allOf)?.every(isObject) ?? schema.type === 'object';
  const schemasByFormat = {
    json: isObject(resultSchema)
      ? [resultSchema]
      : [resultSchema, wrapInObjectSchema('result', resultSchema)],
    'json-lines': [wrapInObjectSchema('items', { type: 'array', items: resultSchema })],
    text: [wrapInObjectSchema('text', { type: 'string' })],
  };
  const anyOf = getOutputFormats(command).flatMap((form) => schemasByFormat[form]);
  if (command.approval) anyOf.push(await loadJsonSchema(DryRun));
  return { ...(anyOf.length === 1 ? anyOf[0] : { anyOf }), type: 'object', $defs };
}

async function createToolDefinition(
  program: Program,
  name: string,
  command: Command,
): Promise<ToolDefinition> {
  const parameters = getToolParameters(program, command);
  const entries = Object.entries(parameters);
  const { summary, description, readOnly = false, destructive = false } = command;
  const tool = {
    name: (name || program.name).replace(/[^\w-]/g, '_'),
    description: [`${summary}.`, description].filter(Boolean).join(' '),
    inputSchema: {
      type: 'object',
      properties: Object.fromEntries(
        entries.map(([key, field]) => [key, createFieldSchema(field)]),
      ),
      required: entries.filter(([, field]) => field.required && !field.env).map(([key]) => key),
      additionalProperties: false,
    },
    outputSchema: await createOutputSchema(command),
    annotations: { readOnlyHint: readOnly, destructiveHint: destructive },
  };
  return { name, command, parameters, tool: JSON.parse(JSON.stringify(tool)) as Tool };
}

/**
 * Returns the tool without the parts that `settings` moves to the instructions, its output schema,
 * and the hints that MCP implies. Its input schema allows additional properties, so that a client
 * that validates arguments accepts the unlisted parameters.
 */
function compactTool(
  { name, parameters, tool }: ToolDefinition,
  settings: CompactToolSettings,
): Tool {
  const { descriptions, sharedParameters, unlistedParameters } = settings;
  const { required } = tool.inputSchema;
  const properties = Object.entries(parameters)
    .filter(([key]) => !unlistedParameters.includes(key))
    .map(([key, field]) => {
      const { type, items, enum: choices, description } = createFieldSchema(field);
      return [
        key,
        {
          type,
          items,
          enum: choices,
          description: sharedParameters.includes(key) ? undefined : description,
        },
      ];
    });
  return {
    name: tool.name,
    description: descriptions[name] ?? tool.description,
    inputSchema: {
      type: 'object',
      properties: Object.fromEntries(properties),
      required: required?.length ? required : undefined,
    },
    annotations: tool.annotations?.readOnlyHint ? { readOnlyHint: true } : tool.annotations,
  };
}

export async function createToolDefinitions(program: Program): Promise<ToolDefinition[]> {
  const commands = listCommands(program).filter(([, command]) => isTool(command));
  const definitions = await Promise.all(
    commands.map(([name, command]) => createToolDefinition(program, name, command)),
  );
  const settings = (await program.guide?.())?.compactTools;
  if (!settings) return definitions;
  return definitions.map((definition) => ({
    ...definition,
    tool: compactTool(definition, settings),
  }));
}

/** Returns the sentences of the server's instructions that replace what a compact tool list omits. */
export function describeOmittedParameters(
  tools: readonly ToolDefinition[],
  { unlistedParameters }: CompactToolSettings,
): string {
  const namesByOwner = new Map<string, string[]>();
  for (const key of unlistedParameters) {
    const owners = tools.filter(({ parameters }) => Object.hasOwn(parameters, key));
    const owner =
      owners.length > tools.length / 2
        ? 'most tools'
        : owners.map(({ tool }) => tool.name).join(' and ');
    if (owner) namesByOwner.set(owner, [...(namesByOwner.get(owner) ?? []), key]);
  }
  const lists = [...namesByOwner].map(([owner, names]) => `${names.join(', ')} (${owner})`);
  return lists.length > 0 ? `These unlisted parameters also work: ${lists.join('; ')}.` : '';
}

/**
 * Parses a string as on the command line, so `"64KB"` is a size. A string field also accepts
 * booleans and safe integers, whose text is unambiguous.
 */
function parseToolArgument(field: Field, argument: unknown): unknown {
  const hasUnambiguousText = typeof argument === 'boolean' || Number.isSafeInteger(argument);
  return typeof argument === 'string' || (hasUnambiguousText && field.type === 'string')
    ? parseFieldValue(field, String(argument))
    : argument;
}

/**
 * Converts tool arguments to a request. Ignores null values, and accepts a singular name (`file`)
 * for a variadic parameter (`files`).
 */
export async function parseToolArguments(
  { name, parameters }: ToolDefinition,
  args: Readonly<Record<string, unknown>>,
): Promise<Omit<ToolRequest, 'root'>> {
  const inputs: Record<string, unknown> = {};
  const globals: Record<string, unknown> = {};
  for (const [argumentName, argument] of Object.entries(args)) {
    const isSingular =
      !parameters[argumentName] &&
      parameters[`${argumentName}s`]?.many &&
      !(`${argumentName}s` in args);
    const key = isSingular ? `${argumentName}s` : argumentName;
    const field = Object.hasOwn(parameters, key) ? parameters[key] : undefined;
    if (!field) {
      const suggestion = findClosestMatch(key, Object.keys(parameters));
      const message = `Unknown parameter '${key}'.${formatSuggestion(suggestion)}`;
      throw createUsageError('unknown_option', message, {
        facts: { suggestion, parameters: Object.keys(parameters) },
      });
    }
    if (argument === null) continue;
    const value = parseToolArgument(field, argument);
    const isGlobal = field === COMMON_PARAMETERS[key] || field === globalOptions.verbose;
    if (isGlobal) await assertValidInput(key, field, value);
    (isGlobal ? globals : inputs)[key] = value;
  }
  return { name, inputs: inputs as Inputs, globals };
}
