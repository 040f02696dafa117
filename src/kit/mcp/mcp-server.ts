import { realpathSync } from 'node:fs';
import { Writable } from 'node:stream';
import {
  type CallToolRequest,
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type InputRequiredResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Context, Inputs } from '../define/definition-types.ts';
import { type TextResult, text } from '../define/handler-result.ts';
import { createUsageError } from '../failure.ts';
import { writeAll } from '../process/node-runtime.ts';
import { resolveDirectory } from '../run/command-line.ts';
import { describeFailure, toFailure } from '../run/describe-failure.ts';
import { ElicitationManager } from './elicitation.ts';
import { ToolCallConverter } from './tool-call-converter.ts';
import {
  createToolDefinitions,
  describeOmittedParameters,
  parseToolArguments,
  type ToolDefinition,
} from './tool-definitions.ts';
import { type ToolCallContext, ToolProcessPool } from './tool-process-pool.ts';
import { createToolErrorResult, createToolResult } from './tool-results.ts';

interface ServerSettings {
  root: string | undefined;
  timeout: number | undefined;
}

interface ServerState {
  /** The resolved values of the program's `serverOptions`. */
  serverInputs: Inputs;
  root: string;
  timeout: number | undefined;
  tools: ToolDefinition[];
  pool: ToolProcessPool;
  converter: ToolCallConverter;
  elicitations: ElicitationManager;
}

/**
 * MCP requires `progress` to increase, but the fraction restarts at each step, so uptime is sent
 * instead.
 */
function createCallContext({ mcpReq }: ServerContext): ToolCallContext {
  const progressToken = mcpReq._meta?.progressToken;
  return {
    signal: mcpReq.signal,
    reportProgress({ operation, progress: fraction }) {
      if (progressToken === undefined) return;
      const message = fraction === null ? operation : `${operation} ${Math.floor(fraction * 100)}%`;
      const params = { progressToken, progress: process.uptime(), message };
      mcpReq.notify({ method: 'notifications/progress', params }).catch(() => {});
    },
  };
}

/**
 * Since the 2026 protocol, each request includes the client's capabilities. An `elicitation`
 * capability without modes implies forms.
 */
function canElicitForms(server: Server, { mcpReq }: ServerContext): boolean {
  const envelope = mcpReq.envelope as Record<string, ClientCapabilities | undefined> | undefined;
  const { elicitation } =
    envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities() ?? {};
  return elicitation !== undefined && (elicitation.form !== undefined || !elicitation.url);
}

async function callTool(
  { root, timeout, serverInputs, tools, pool, converter, elicitations }: ServerState,
  { name, arguments: args = {} }: CallToolRequest['params'],
  request: ServerContext,
  canElicit: boolean,
): Promise<CallToolResult | InputRequiredResult> {
  const target = tools.find(({ tool }) => tool.name === name);
  if (!target) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `Unknown tool: ${name}`);
  try {
    const call = await parseToolArguments(target, args);
    const callKey = JSON.stringify([name, Object.entries(args).sort()]);
    const token = request.mcpReq.requestState<string>();
    const userInputs = token
      ? elicitations.resolveResponse(token, callKey, request.mcpReq.inputResponses)
      : {};
    const declaredInputs = Object.entries(serverInputs).filter(
      ([key]) => target.command.options?.[key],
    );
    const inputs = { ...call.inputs, ...userInputs, ...Object.fromEntries(declaredInputs) };
    const toolRequest = { ...call, root, inputs, globals: { timeout, ...call.globals } };
    const outcome = await pool.run(toolRequest, createCallContext(request));
    if (!outcome.failure) return await createToolResult(outcome, target, converter);
    const elicitation = canElicit
      ? elicitations.createElicitation(outcome.failure, target, {
          callKey,
          userInputs,
        })
      : undefined;
    return elicitation ?? createToolErrorResult(outcome.failure, converter);
  } catch (error) {
    return createToolErrorResult(
      { error: describeFailure(toFailure(error), { cwd: root }) },
      converter,
    );
  }
}

async function buildInstructions(
  { program }: Context,
  root: string,
  tools: readonly ToolDefinition[],
): Promise<string> {
  const guide = await program.guide?.();
  return [
    `${program.summary}.`,
    guide?.tools,
    `Paths are relative to ${root}, and confined to it. There is no standard input.`,
    'Results are limited to 32 KB. Where a result has `nextCall` or an error has `retryCall`, that',
    'is the tool call to make next. A message that names `--max-size` means the parameter `maxSize`.',
    guide?.compactTools && describeOmittedParameters(tools, guide.compactTools),
  ]
    .filter(Boolean)
    .join(' ');
}

/**
 * Creates a stream for file descriptor 1. `process.stdout` is redirected to stderr so that handler
 * output cannot corrupt the protocol.
 */
function createStdoutStream(): Writable {
  return new Writable({
    write(chunk: Buffer, _encoding, done) {
      try {
        writeAll(1, chunk);
        done();
      } catch (error) {
        done(error as Error);
      }
    },
  });
}

/** Serves MCP requests until the client closes stdin. */
export async function runMcpServer(settings: ServerSettings, ctx: Context): Promise<TextResult> {
  const { program } = ctx;
  if (!program.spawnInfo)
    throw createUsageError('cannot_serve', 'mcp requires a program that was started with main().');
  const root = realpathSync.native(resolveDirectory(ctx.cwd, settings.root ?? '.', '--root'));
  const tools = await createToolDefinitions(program);
  const instructions = await buildInstructions(ctx, root, tools);
  const converter = new ToolCallConverter(program, tools);
  const pool = new ToolProcessPool(program, ctx.env);
  const state = {
    ...settings,
    serverInputs: (await program.serverOptions?.resolveInputs({ ...settings }, ctx)) ?? {},
    root,
    tools,
    pool,
    converter,
    elicitations: new ElicitationManager(converter),
  };
  ctx.onExit(() => pool.close());

  const createServer = (): Server => {
    const serverInfo = { name: program.name, version: program.version };
    const server = new Server(serverInfo, { capabilities: { tools: {} }, instructions });
    server.setRequestHandler('tools/list', () => ({ tools: tools.map(({ tool }) => tool) }));
    server.setRequestHandler('tools/call', ({ params }, request) =>
      callTool(state, params, request, canElicitForms(server, request)),
    );
    return server;
  };
  const transport = new StdioServerTransport(process.stdin, createStdoutStream());
  serveStdio(createServer, { transport, onerror: (error) => console.error(error.message) });
  await new Promise<void>((resolve) => {
    const { onclose } = transport;
    transport.onclose = () => {
      onclose?.();
      resolve();
    };
  });
  return text('');
}
